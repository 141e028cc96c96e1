"""The world as the sky that lights the scene, and the one that the camera sees."""
import numpy as np

from materials import output_of
from shaders import shader_at
from values import as_rgb, constant


def describe_world(world, channel, warn):
    lost = set()

    def sky(ray):
        output = world and output_of(world, ray, lost)
        if output and output.source("Volume"):
            lost.add("its volume")
        if not world or not getattr(world.cycles_visibility, ray.lower()):
            return describe_sky(constant(0), channel)
        return describe_sky(shader_at(output, "Surface")["emissive"] if output else constant(world.color), channel)

    skies = {"lighting": sky("Diffuse"), "background": sky("Camera")}
    if lost:
        warn(f'world "{world.name}": not carried over: {", ".join(sorted(lost))}; --env gives another sky')
    return skies


def describe_sky(radiance, channel):
    """`rotation` takes a direction in the world to one in the image."""

    def pixels():
        rgb = as_rgb(radiance.compute()).astype(np.float32)
        height, width, _ = rgb.shape if rgb.ndim == 3 else (1, 1, 3)
        return {"width": width, "height": height}, {"pixels": rgb}

    if not radiance.lookup:
        return {"color": as_rgb(radiance.mean()).tolist()}
    rotation = [level for column in zip(*radiance.lookup.matrix) for level in column]
    return {"image": channel.asset(radiance.key, pixels), "rotation": rotation}
