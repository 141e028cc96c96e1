"""The file's timeline, and its render settings as the options of render()."""
import os

import bpy

TONE_MAPPINGS = {"Standard": "none", "Raw": "none", "AgX": "agx", "Filmic": "agx", "Khronos PBR Neutral": "neutral"}


def describe_settings(scene):
    render, view = scene.render, scene.view_settings
    options = {
        "width": max(1, render.resolution_x * render.resolution_percentage // 100),
        "height": max(1, render.resolution_y * render.resolution_percentage // 100),
        "transparent": render.film_transparent,
        "exposure": view.exposure,
        "toneMapping": TONE_MAPPINGS.get(view.view_transform, "agx"),
    }
    if render.engine == "CYCLES":
        cycles = scene.cycles
        options["bounces"] = min(cycles.max_bounces, max(cycles.diffuse_bounces, cycles.glossy_bounces))
    if render.use_motion_blur:
        options["shutter"] = render.motion_blur_shutter
    timeline = {
        "fps": render.fps / render.fps_base,
        "first": scene.frame_start,
        "last": scene.frame_end,
        "current": scene.frame_current,
    }
    return {
        "options": options,
        "timeline": timeline,
        "warnings": list(warnings_of(scene)),
        "files": [path for path in bpy.utils.blend_paths(absolute=True) if os.path.isfile(path)],
        "glassShowsLighting": not (render.film_transparent and scene.cycles.film_transparent_glass),
    }


def warnings_of(scene):
    render = scene.render
    if bpy.app.autoexec_fail:
        yield f"the file's scripts are not run ({bpy.app.autoexec_fail_message}); bake what they drive"
    if bpy.data.version[:2] > bpy.app.version[:2]:
        saved = ".".join(map(str, bpy.data.version[:2]))
        yield f"the file is from Blender {saved}, and {bpy.app.version_string} may not read all of it"
    for library in bpy.data.libraries:
        if any(block.is_missing for block in library.users_id):
            yield f'data that is linked from "{library.filepath}" is missing'
    if render.pixel_aspect_x != render.pixel_aspect_y:
        yield "the file's pixel aspect is not carried over: pixels are square"
    if render.use_border:
        yield "the file's render region is not carried over; use --region"
    if render.use_freestyle:
        yield "Freestyle lines are not drawn"
    layers = [layer.name for layer in scene.view_layers if layer.use]
    if len(layers) > 1:
        yield f'of the view layers, only "{layers[0]}" is rendered'
    tree = getattr(scene, "node_tree", None) if scene.use_nodes and render.use_compositing else None
    if tree and any(node.type not in ("R_LAYERS", "COMPOSITE", "VIEWER", "REROUTE", "FRAME") for node in tree.nodes):
        yield "the compositor's nodes are not run; --multilayer writes an EXR for them"
