"""Renders a glTF file with Cycles on one processor thread, and prints its timings as a line of JSON.

blender -b -P cycles.py -- JOB, where JOB is JSON: model, output, width, height, spp, bounces, seed, lambert,
lightTree, and sky, which is a file or a colour. Written for Blender 4.3.
"""
import json
import os
import re
import resource
import sys
import tempfile
import time

# Debian's Blender takes its Python from PATH, which may hide Debian's numpy.
sys.path.append("/usr/lib/python3/dist-packages")

import bpy


def import_model(path):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    # SMOOTH keeps the file's normals, and COMPAT its lights' units.
    bpy.ops.import_scene.gltf(filepath=path, import_shading="SMOOTH", export_import_convert_lighting_mode="COMPAT")
    scene = bpy.context.scene
    scene.frame_set(0)
    scene.camera = next(thing for thing in scene.objects if thing.type == "CAMERA")
    for light in bpy.data.lights:  # glTF's lights have no size
        setattr(light, "angle" if light.type == "SUN" else "shadow_soft_size", 0)
    return scene


def make_lambert(tree):
    """Blender ignores specularFactor: 0, so this swaps the Principled BSDF for diffuse reflection plus emission."""
    old = next((node for node in tree.nodes if node.type == "BSDF_PRINCIPLED"), None)
    if old is None:
        return
    diffuse, emission, both = (tree.nodes.new("ShaderNode" + kind) for kind in ("BsdfDiffuse", "Emission", "AddShader"))
    sockets = {
        "Base Color": diffuse.inputs["Color"],
        "Normal": diffuse.inputs["Normal"],
        "Emission Color": emission.inputs["Color"],
        "Emission Strength": emission.inputs["Strength"],
    }
    for name, socket in sockets.items():
        if old.inputs[name].is_linked:
            tree.links.new(old.inputs[name].links[0].from_socket, socket)
        else:
            socket.default_value = old.inputs[name].default_value
    output = next(node for node in tree.nodes if node.type == "OUTPUT_MATERIAL")
    tree.links.new(diffuse.outputs[0], both.inputs[0])
    tree.links.new(emission.outputs[0], both.inputs[1])
    tree.links.new(both.outputs[0], output.inputs["Surface"])


def set_sky(scene, sky):
    scene.world = bpy.data.worlds.new("World")
    scene.world.use_nodes = True
    tree = scene.world.node_tree
    color = tree.nodes["Background"].inputs["Color"]
    if isinstance(sky, str):
        texture = tree.nodes.new("ShaderNodeTexEnvironment")
        texture.image = bpy.data.images.load(sky)
        tree.links.new(texture.outputs["Color"], color)
    else:
        color.default_value = (*sky, 1)


def configure(scene, job):
    render, cycles = scene.render, scene.cycles
    render.engine, cycles.device = "CYCLES", "CPU"
    render.resolution_x, render.resolution_y, render.resolution_percentage = job["width"], job["height"], 100
    render.threads_mode, render.threads = "FIXED", 1
    render.use_compositing = render.use_sequencer = render.use_file_extension = False
    render.image_settings.file_format, render.image_settings.exr_codec = "OPEN_EXR", "ZIP"
    render.image_settings.color_mode, render.image_settings.color_depth = "RGBA", "32"
    render.filepath = job["output"]
    cycles.samples, cycles.seed = job["spp"], job["seed"]
    cycles.use_light_tree = job["lightTree"]
    cycles.use_adaptive_sampling = cycles.use_denoising = cycles.use_auto_tile = False
    cycles.sample_clamp_direct = cycles.sample_clamp_indirect = 0
    cycles.blur_glossy = cycles.light_sampling_threshold = 0
    cycles.pixel_filter_type, cycles.filter_width = "BOX", 1
    cycles.max_bounces = cycles.diffuse_bounces = cycles.glossy_bounces = cycles.transmission_bounces = job["bounces"]
    cycles.transparent_max_bounces = 256


def render_timed():
    """Returns the times of Cycles' first and last report of a sample."""
    times = []
    stdout = os.dup(1)
    with tempfile.NamedTemporaryFile() as log, open(log.name, "rb") as reader:

        def on_stats(*_):
            # The handler is given no text, so it reads the status line that Blender has just printed.
            if re.search(rb"Sample \d+/", reader.read()):
                times.append(time.perf_counter())

        bpy.app.handlers.render_stats.append(on_stats)
        sys.stdout.flush()
        os.dup2(log.fileno(), 1)
        try:
            bpy.ops.render.render(write_still=True)
        finally:
            os.dup2(stdout, 1)
    return times[0], times[-1]


def main(job):
    start = time.perf_counter()
    scene = import_model(job["model"])
    for material in bpy.data.materials:
        if job["lambert"] and material.use_nodes:
            make_lambert(material.node_tree)
    set_sky(scene, job["sky"])
    configure(scene, job)
    first, last = render_timed()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(json.dumps({"loadSeconds": first - start, "samplingSeconds": last - first, "peakBytes": peak}), flush=True)


main(json.loads(sys.argv[-1]))
