"""blender -b -P matte.py -- IN.exr WIDTH HEIGHT NAME OUT.exr: the matte that the compositor's Cryptomatte node gives for a name."""
import sys

import bpy

source, width, height, name, output = sys.argv[sys.argv.index("--") + 1 :]
scene = bpy.context.scene
scene.use_nodes = True
tree = scene.node_tree
tree.nodes.remove(tree.nodes["Render Layers"])
picker = tree.nodes.new("CompositorNodeCryptomatteV2")
picker.source = "IMAGE"
picker.image = bpy.data.images.load(source)
scene.render.resolution_x, scene.render.resolution_y = int(width), int(height)
picker.layer_name = "CryptoObject"
picker.matte_id = name
tree.links.new(picker.outputs["Matte"], tree.nodes["Composite"].inputs["Image"])
scene.render.filepath = output
scene.render.image_settings.file_format, scene.render.image_settings.color_depth = "OPEN_EXR", "32"
bpy.ops.render.render(write_still=True)
