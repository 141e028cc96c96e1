"""blender -b -P build.py -- FOLDER [NAME...]: writes the .blend files that rayfabric is compared with Cycles on."""
import math
import os
import sys

sys.path.append("/usr/lib/python3/dist-packages")

import bpy
import numpy as np
from mathutils import Vector

IS_VERSION_4 = bpy.app.version >= (4, 0)
OLD_INPUT_NAMES = {"Transmission Weight": "Transmission", "Coat Weight": "Clearcoat", "Emission Color": "Emission"}


def start(width, height):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = width, height
    return scene


def node(owner, kind, inputs=(), **properties):
    made = owner.node_tree.nodes.new("ShaderNode" + kind)
    for name, value in properties.items():
        setattr(made, name, value)
    feed(owner, made, dict(inputs))
    return made


def feed(owner, target, inputs):
    for name, value in inputs.items():
        socket = target.inputs[name if IS_VERSION_4 else OLD_INPUT_NAMES.get(name, name)]
        if isinstance(value, bpy.types.Node):
            value = value.outputs[0]
        if isinstance(value, bpy.types.NodeSocket):
            owner.node_tree.links.new(value, socket)
        else:
            socket.default_value = (*value, 1) if socket.type == "RGBA" else value


def material(name, color=(0.8, 0.8, 0.8), roughness=0.5, inputs=lambda made: {}, output=lambda made: {}):
    made = bpy.data.materials.new(name)
    made.use_nodes = True
    nodes = made.node_tree.nodes
    feed(made, nodes["Principled BSDF"], {"Base Color": color, "Roughness": roughness, **inputs(made)})
    feed(made, nodes["Material Output"], output(made))
    return made


def metal(name, color, roughness):
    return material(name, color, roughness, lambda _: {"Metallic": 1})


def glass(name, color=(1, 1, 1), roughness=0, ior=1.5, **more):
    return material(name, color, roughness, lambda _: {"Transmission Weight": 1, "IOR": ior}, **more)


def image(name, width, height, paint, is_float=False, is_data=False):
    """`paint` takes arrays of u and v, and gives r, g, b and perhaps a."""
    made = bpy.data.images.new(name, width, height, alpha=True, float_buffer=is_float, is_data=is_data)
    u, v = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    made.pixels = np.stack(np.broadcast_arrays(*paint(u, v), 1, u)[:4], -1).ravel().tolist()
    made.pack()
    return made


def shape(kind, name, surface, location, scale=(1, 1, 1), smooth=False, **options):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=location, **options)
    made = bpy.context.object
    made.name, made.scale = name, scale
    made.data.materials.append(surface)
    made.data.polygons.foreach_set("use_smooth", [smooth] * len(made.data.polygons))
    return made


def ball(name, surface, location, radius):
    return shape("uv_sphere", name, surface, location, smooth=True, radius=radius, segments=48, ring_count=24)


def modify(thing, kind, **properties):
    modifier = thing.modifiers.new(kind, kind)
    for name, value in properties.items():
        setattr(modifier, name, value)
    return modifier


def place(name, data, location, target=(0, 0, 0), **properties):
    for key, value in properties.items():
        setattr(data, key, value)
    made = bpy.data.objects.new(name, data)
    made.location = location
    made.rotation_euler = (Vector(target) - Vector(location)).to_track_quat("-Z", "Y").to_euler()
    bpy.context.scene.collection.objects.link(made)
    return made


def camera(location, target, name="Camera", **properties):
    made = place(name, bpy.data.cameras.new(name), location, target, **properties)
    bpy.context.scene.camera = bpy.context.scene.camera or made
    return made


def light(kind, location, target=(0, 0, 0), **properties):
    return place(kind.title(), bpy.data.lights.new(kind.title(), kind), location, target, **properties)


def world(color, strength=1):
    made = bpy.context.scene.world = bpy.data.worlds.new("World")
    made.use_nodes = True
    feed(made, made.node_tree.nodes["Background"], {"Color": color(made) if callable(color) else color, "Strength": strength})


def sky(made):
    def paint(u, v):
        glow = 30 * np.exp(-((u - 0.3) ** 2 + (v - 0.75) ** 2) / 0.002)
        return 0.2 + 0.5 * u + glow, 0.25 + 0.3 * v + 0.9 * glow, 0.15 + 0.8 * v + 0.7 * glow

    mapping = node(made, "Mapping", {"Vector": node(made, "TexCoord"), "Rotation": (0.1, 0, 0.9)})
    return node(made, "TexEnvironment", {"Vector": mapping}, image=image("Sky", 256, 128, paint, is_float=True))


def tiles(made):
    def paint(u, v):
        dark = (u < 0.5) ^ (v < 0.3)
        return 0.85 - 0.5 * dark, 0.8 - 0.35 * dark, 0.7 - 0.1 * dark

    mapping = node(made, "Mapping", {"Vector": node(made, "TexCoord").outputs["UV"], "Scale": (9, 7, 1), "Rotation": (0, 0, 0.3)})
    texture = node(made, "TexImage", {"Vector": mapping}, image=image("Tiles", 64, 64, paint))
    return {"Base Color": texture, "Roughness": node(made, "MapRange", {0: texture, 3: 0.2, 4: 0.7})}


def key(thing, path, *frames_and_values):
    for frame, value in frames_and_values:
        setattr(thing, path, value)
        thing.keyframe_insert(path, frame=frame)


def product():
    """Modifiers, textures, a turned HDR world, a round area light, lens shift and depth of field."""
    start(640, 400)
    world(sky, 0.7)
    shape("plane", "Floor", material("Tiles", inputs=tiles), (0, 0, 0), (8, 8, 1))
    monkey = shape("monkey", "Monkey", metal("Gold", (0.95, 0.7, 0.3), 0.3), (0, 0, 1), smooth=True)
    modify(monkey, "SUBSURF", levels=0, render_levels=2)
    paint = material("Paint", (0.6, 0.03, 0.03), 0.4, lambda _: {"Coat Weight": 1})
    block = shape("cube", "Blocks", paint, (-3, 1, 0.4), size=0.8)
    modify(block, "BEVEL", width=0.1, segments=3)
    modify(block, "ARRAY", count=3, relative_offset_displace=(0.3, -1.3, 0))

    def ripples(made):
        waves = image("Ripples", 128, 64, lambda u, v: (0.5 + 0.2 * np.sin(50 * u), 0.5 + 0.2 * np.sin(25 * v), 0.95), is_data=True)
        return {"Normal": node(made, "NormalMap", {"Color": node(made, "TexImage", image=waves)})}

    ball("Ball", material("Rippled", (0.1, 0.3, 0.7), 0.3, ripples), (2.2, -0.6, 0.7), 0.7)
    shape("cube", "Unrendered", paint, (0, -2, 1)).hide_render = True
    light("AREA", (4, -3, 5), energy=300, shape="DISK", size=2)
    lens = camera((1, -9, 3), (0, 0, 0.8), lens=45, shift_x=-0.04, shift_y=0.03).data
    lens.dof.use_dof, lens.dof.focus_object, lens.dof.aperture_fstop = True, monkey, 0.3


def interior():
    """A room that the sun reaches through a solid pane, with a lamp, a spot and a panel."""
    start(640, 400)
    world((0.5, 0.7, 1), 2)
    plaster = material("Plaster", (0.7, 0.68, 0.62), 0.9)
    room = shape("cube", "Room", plaster, (0, 0, 1.5), (3, 3, 1.5))
    modify(room, "SOLIDIFY", thickness=0.1, offset=1)
    opening = shape("cube", "Opening", plaster, (3, 0.6, 1.6), (0.5, 1.2, 0.8))
    opening.hide_render = True
    modify(room, "BOOLEAN", object=opening)
    shape("cube", "Pane", glass("Pane"), (3.06, 0.6, 1.6), (0.01, 1.3, 0.9))
    shape("plane", "Floor", material("Tiles", inputs=tiles), (0, 0, 0.01), (3, 3, 1))
    wood = material("Wood", (0.35, 0.18, 0.07), 0.4)
    shape("cylinder", "Table", wood, (0, 1, 0.8), radius=0.9, depth=0.06)
    shape("cylinder", "Leg", wood, (0, 1, 0.4), radius=0.08, depth=0.8)
    ball("Bowl", metal("Steel", (0.8, 0.8, 0.8), 0.25), (0.2, 1, 1.08), 0.25)
    shape("cube", "Sofa", material("Cloth", (0.1, 0.25, 0.3), 1), (-2.3, 1, 0.35), (0.5, 1.3, 0.35))
    light("SUN", (6, -1, 4), energy=5, angle=math.radians(14))
    light("POINT", (-2, 2.3, 1.9), energy=25, color=(1, 0.7, 0.4), shadow_soft_size=0.12)
    light("SPOT", (0, 2, 2.9), (0, 3, 1.2), energy=60, spot_size=1.1, spot_blend=0.6, shadow_soft_size=0.05)
    light("AREA", (-1, -1, 2.95), (-1, -1, 0), energy=30, shape="RECTANGLE", size=1.2, size_y=0.4)
    camera((-1.6, -2.8, 1.5), (0.6, 2, 1.2), lens=20)


def glassware():
    """A thick vase, a gem that absorbs, a frosted ball and a bulb in a globe."""
    start(640, 400)
    world(sky, 0.8)
    shape("plane", "Floor", material("Tiles", inputs=tiles), (0, 0, -0.002), (8, 8, 1))
    profile = bpy.data.meshes.new("Vase")
    outline = [(0, 0), (0.5, 0), (0.75, 0.7), (0.4, 1.6), (0.55, 2), (0.45, 2), (0.3, 1.6), (0.62, 0.7), (0.4, 0.2), (0, 0.2)]
    profile.from_pydata([(x, 0, z) for x, z in outline], [(i, i + 1) for i in range(len(outline) - 1)], [])
    profile.materials.append(glass("Crystal"))
    vase = place("Vase", profile, (-0.7, 0.4, 0), (-0.7, 0.4, -1))
    modify(vase, "SCREW", render_steps=24, use_merge_vertices=True, use_normal_calculate=True)
    modify(vase, "SUBSURF", render_levels=2)

    def green(made):
        return {"Volume": node(made, "VolumeAbsorption", {"Color": (0.2, 0.9, 0.4), "Density": 2})}

    shape("ico_sphere", "Gem", glass("Emerald", ior=1.58, output=green), (0.6, -0.9, 0.45), radius=0.5, subdivisions=1)
    frosted = material("Frosted", output=lambda m: {"Surface": node(m, "BsdfGlass", {"Color": (1, 0.9, 0.9), "Roughness": 0.25})})
    ball("Frosted", frosted, (-2.1, -0.5, 0.5), 0.5)
    modify(ball("Globe", glass("Globe"), (1.7, 0.6, 0.7), 0.7), "SOLIDIFY", thickness=0.05)
    bulb = material("Bulb", output=lambda m: {"Surface": node(m, "Emission", {"Color": (1, 0.6, 0.3), "Strength": 4})})
    ball("Bulb", bulb, (1.7, 0.6, 0.7), 0.25)
    light("AREA", (-3, -3, 5), energy=150, size=3)
    camera((0, -7, 2.6), (0, 0, 0.8), lens=45)


def scatter():
    """Instances of three kinds, text, vertex colours, a cut-out, ray visibility and an upright orthographic camera."""
    scene = start(400, 500)
    world((0.4, 0.45, 0.6))
    ground = shape("grid", "Ground", material("Ground", (0.3, 0.4, 0.2), 0.8), (0, 0, 0), size=9)
    cone = shape("cone", "Tree", material("Needles", (0.05, 0.25, 0.08), 0.7), (0, 0, -9), radius1=0.2, depth=1)
    cone.hide_render = True
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        if IS_VERSION_4:
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        else:
            getattr(tree, side.lower() + "s").new("NodeSocketGeometry", "Geometry")
    kinds = ["NodeGroupInput", "NodeGroupOutput"] + [
        "GeometryNode" + kind for kind in ("DistributePointsOnFaces", "ObjectInfo", "InstanceOnPoints", "JoinGeometry")
    ]
    begin, end, points, source, copies, join = map(tree.nodes.new, kinds)
    points.inputs["Density"].default_value, source.inputs[0].default_value = 1, cone
    for a, b in ((begin, points), (points, copies), (copies, join), (begin, join), (join, end)):
        tree.links.new(a.outputs[0], b.inputs[0])
    tree.links.new(source.outputs["Geometry"], copies.inputs["Instance"])
    modify(ground, "NODES", node_group=tree)

    painted = material("Painted", inputs=lambda m: {"Base Color": node(m, "VertexColor", layer_name="Paint")})
    ring = shape("torus", "Ring", painted, (0, 0, 0.3), (0.5, 0.5, 1), smooth=True)
    colors = ring.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    for vertex, color in zip(ring.data.vertices, colors.data):
        color.color = (0.5 + 0.35 * vertex.co.x, 0.5 + 0.35 * vertex.co.y, 0.2, 1)
    rings = bpy.data.collections.new("Rings")
    rings.objects.link(ring)
    ring.users_collection[0 if ring.users_collection[0] != rings else 1].objects.unlink(ring)
    for x in (-2, -0.5, 1):
        copy = place("Rings", None, (x, -3, 0.3), (x, -3, 0))
        copy.instance_type, copy.instance_collection = "COLLECTION", rings

    letters = bpy.data.curves.new("Sign", "FONT")
    letters.materials.append(material("Sign", (0.8, 0.3, 0.05)))
    place("Sign", letters, (-2, 2, 1), (-2, 9, 1), body="rays", extrude=0.1, size=1.6)

    def holes(made):
        dots = image("Dots", 64, 64, lambda u, v: (0.9, 0.9, 0.3, 1.0 * (np.sin(19 * u) * np.sin(19 * v) < 0.3)))
        texture = node(made, "TexImage", image=dots)
        return {"Base Color": texture, "Alpha": texture.outputs["Alpha"]}

    shape("plane", "Screen", material("Screen", inputs=holes), (2, -1.5, 1.4))
    shape("plane", "Mirror", metal("Mirror", (0.9, 0.9, 0.9), 0), (-2.2, 0.9, 1), rotation=(1.57, 0, 0.7))
    red = material("Red", (0.8, 0.1, 0.1))
    ball("Unseen", red, (0, -1.5, 1.2), 0.5).visible_camera = False
    ball("Shadowless", red, (1.5, 1, 1.4), 0.5).visible_shadow = False
    ball("Unmirrored", red, (-1.9, -0.4, 0.6), 0.4).visible_glossy = False
    ball("Holdout", red, (2, -3.5, 0.6), 0.5).is_holdout = True
    light("SUN", (-3, -2, 5), energy=3, angle=math.radians(3))
    camera((3, -9, 8), (0, -0.5, 0.5), type="ORTHO", ortho_scale=9)
    scene.view_settings.view_transform = "Standard"


def animation():
    """Frames 10 to 21 at 25 a second: keys, a shape key, a wave, a constraint, a zoom, a fading light and a cut."""
    scene = start(640, 360)
    scene.frame_start, scene.frame_end, scene.render.fps = 10, 21, 25
    world((0.2, 0.22, 0.3))
    water = shape("grid", "Water", material("Water", (0.1, 0.3, 0.45), 0.35), (0, 0, 0), smooth=True, size=12, x_subdivisions=60, y_subdivisions=60)
    modify(water, "WAVE", height=0.25)
    paint = material("Paint")
    key(paint.node_tree.nodes["Principled BSDF"].inputs["Base Color"], "default_value", (10, (0.8, 0.1, 0.1, 1)), (21, (0.1, 0.8, 0.1, 1)))
    box = shape("cube", "Box", paint, (0, 0, 1), size=1)
    key(box, "location", (10, (-2, 0, 1)), (21, (2, 0, 1.6)))
    key(box, "rotation_euler", (10, (0, 0, 0)), (21, (1, 0, 2)))
    blob = ball("Blob", material("Clay", (0.8, 0.6, 0.3), 0.7), (0, 2, 1), 0.7)
    blob.shape_key_add()
    stretch = blob.shape_key_add()
    for point in stretch.data:
        point.co.z *= 2
    key(stretch, "value", (10, 0), (21, 1))
    key(light("POINT", (2, -3, 4), shadow_soft_size=0.5).data, "energy", (10, 1500), (21, 600))
    wide, close = camera((0, -8, 3), (0, 0, 1), "Wide"), camera((5, -4, 4), (1, 0, 1), "Close", lens=35)
    wide.constraints.new("TRACK_TO").target = box
    key(wide.data, "lens", (10, 30), (21, 50))
    for frame, shot in ((10, wide), (18, close)):
        scene.timeline_markers.new(shot.name, frame=frame).camera = shot
    scene.frame_set(14)


def untranslatable():
    """What must be named in warnings, and a script that must not run."""
    start(64, 48)
    shape("cube", "Rock", material("Marble", inputs=lambda m: {"Base Color": node(m, "TexNoise").outputs["Color"]}), (0, 0, 0))
    fog = material("Fog", output=lambda m: {"Volume": node(m, "VolumeScatter")})
    shape("cube", "Fog", fog, (3, 0, 0))
    place("Smoke", bpy.data.volumes.new("Smoke"), (0, 3, 0))
    light("SUN", (1, -2, 3))
    script = bpy.data.texts.new("startup.py")
    script.write("import bpy; open(bpy.data.filepath + '.ran', 'w')")
    script.use_module = True


if __name__ == "__main__":
    folder, *names = sys.argv[sys.argv.index("--") + 1 :]
    for build in (product, interior, glassware, scatter, animation, untranslatable):
        if not names or build.__name__ in names:
            build()
            bpy.ops.wm.save_as_mainfile(filepath=os.path.join(os.path.abspath(folder), build.__name__ + ".blend"))
