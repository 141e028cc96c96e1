"""Runs inside Blender, and describes the open file to src/load/blend one frame at a time.

Each line on stdin is a request, {"frame": a number or null for the current one, "have": [asset keys]}. channel.py gives
the form of the answer. It is written for Blender 3.4 and later.
"""
import json
import os
import sys
import traceback

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
# Debian's Blender takes its Python from PATH, where a virtual environment hides the system's numpy.
sys.path.append("/usr/lib/python3/dist-packages")

import bpy

from channel import Channel

MIN_VERSION = (3, 4)


def serve(channel):
    if bpy.app.version < MIN_VERSION:
        raise RuntimeError(f"Blender {bpy.app.version_string} is too old: 3.4 or later is needed")
    if not bpy.data.filepath:
        raise RuntimeError(f"Blender {bpy.app.version_string} cannot open it")
    from settings import describe_settings
    from snapshot import describe_frame

    scene = bpy.context.scene
    settings = describe_settings(scene)
    current = scene.frame_current
    stand_in = None if scene.camera else add_camera(scene)

    # Only a render engine is shown the scene as it renders, and not with the viewport's visibility and subdivision.
    class Engine(bpy.types.RenderEngine):
        bl_idname = bl_label = "rayfabric"

        def render(self, depsgraph):
            try:
                for line in sys.stdin:
                    request = json.loads(line)
                    frame = current if request["frame"] is None else request["frame"]
                    self.frame_set(int(frame // 1), frame % 1)
                    channel.have = set(request["have"])
                    channel.send({"settings": settings, "snapshot": describe_frame(depsgraph, channel, stand_in)})
            except Exception as error:
                fail(channel, error)
            os._exit(0)

    bpy.utils.register_class(Engine)
    render = scene.render
    render.engine = Engine.bl_idname
    render.use_compositing = render.use_sequencer = render.use_multiview = render.use_border = False
    render.resolution_x, render.resolution_y, render.resolution_percentage = 4, 4, 100
    bpy.ops.render.render()
    raise RuntimeError("it has no view layer that is used for rendering")


def add_camera(scene):
    """Blender renders nothing without one."""
    scene.camera = bpy.data.objects.new("rayfabric", bpy.data.cameras.new("rayfabric"))
    scene.collection.objects.link(scene.camera)
    return scene.camera.name_full


def fail(channel, error):
    traceback.print_exc()
    lacks_numpy = isinstance(error, ImportError) and error.name == "numpy"
    channel.send({"error": "this Blender has no numpy; install python3-numpy" if lacks_numpy else str(error)})
    os._exit(1)


channel = Channel()
try:
    serve(channel)
except Exception as error:
    fail(channel, error)
