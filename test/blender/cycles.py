"""blender -b FILE -P cycles.py -- OUT.exr WIDTH HEIGHT SAMPLES [FRAME]: the file in Cycles, with its bias turned off."""
import sys

import bpy

output, width, height, samples, *frame = sys.argv[sys.argv.index("--") + 1 :]
scene = bpy.context.scene
render, cycles = scene.render, scene.cycles
render.resolution_x, render.resolution_y, render.filepath = int(width), int(height), output
render.image_settings.file_format, render.image_settings.color_depth = "OPEN_EXR", "32"
cycles.samples = int(samples)
cycles.use_denoising = cycles.use_adaptive_sampling = False
cycles.sample_clamp_indirect = cycles.blur_glossy = 0
if frame:
    scene.frame_set(int(frame[0]))
bpy.ops.render.render(write_still=True)
