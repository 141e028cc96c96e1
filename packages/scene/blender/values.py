"""What flows between shader nodes: a constant, or pixels that are worked out only if the reader lacks them."""
from collections import namedtuple

import numpy as np

from channel import key_of

LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)

# Where an image is read. `source` is a UV map's name ("" for the active one), or None for a direction.
Lookup = namedtuple("Lookup", "source matrix wrap nearest")


class Unsupported(Exception):
    pass


class Value:
    """`compute` gives an array whose last axis has 1 or 3 channels, after rows and columns if there is a `lookup`.

    With a `color_attribute`, the value is further multiplied by that attribute of the mesh.
    """

    def __init__(self, key, compute, lookup=None, color_attribute=None):
        self.key, self.compute, self.lookup, self.color_attribute = key, compute, lookup, color_attribute

    def equals(self, level):
        return self.lookup is None and self.color_attribute is None and bool((self.compute() == level).all())

    def mean(self):
        values = self.compute()
        return values.reshape(-1, values.shape[-1]).mean(axis=0)

    def number(self):
        return float(self.mean().mean())


def constant(levels):
    values = np.array(levels, np.float32).reshape(-1)[:3]
    return Value(key_of(values), lambda: values)


def apply(name, function, *operands):
    """`name` and the operands must between them decide the result."""
    operands = [operand if isinstance(operand, Value) else constant(operand) for operand in operands]
    if any(operand.color_attribute is not None for operand in operands):
        raise Unsupported("arithmetic on a colour attribute")
    lookups = [operand.lookup for operand in operands if operand.lookup]
    if len({lookup[:2] for lookup in lookups}) > 1:
        raise Unsupported("a mix of images with different mappings")

    def compute():
        with np.errstate(all="ignore"):
            return np.nan_to_num(function(*same_size([operand.compute() for operand in operands])), posinf=0, neginf=0)

    return Value(key_of(name, *(operand.key for operand in operands)), compute, lookups[0] if lookups else None)


def same_size(arrays):
    height, width = (max((array.shape[axis] for array in arrays if array.ndim == 3), default=0) for axis in (0, 1))

    def enlarged(image):
        rows, columns = np.arange(height) * image.shape[0] // height, np.arange(width) * image.shape[1] // width
        return image[rows][:, columns]

    return [enlarged(a) if a.ndim == 3 and a.shape[:2] != (height, width) else a for a in arrays]


def multiply(a, b):
    a, b = (operand if isinstance(operand, Value) else constant(operand) for operand in (a, b))
    product = apply("multiply", np.multiply, *(Value(v.key, v.compute, v.lookup) for v in (a, b)))
    product.color_attribute = b.color_attribute if a.color_attribute is None else a.color_attribute
    return product


def lerp(a, b, share):
    if share.equals(0) or (a.key, a.color_attribute) == (b.key, b.color_attribute):
        return a
    return b if share.equals(1) else apply("lerp", lambda a, b, share: a + (b - a) * share, a, b, share)


def saturate(value):
    return value if value.color_attribute is not None else apply("saturate", lambda x: np.clip(x, 0, 1), value)


def grey(value):
    return apply("grey", lambda rgb: rgb if rgb.shape[-1] == 1 else (rgb @ LUMINANCE)[..., None], value)


def as_rgb(values):
    return np.broadcast_to(values, (*values.shape[:-1], 3))


def image_value(image, lookup, is_alpha):
    """Linear, with the bottom row first."""

    def compute():
        width, height = image.size
        pixels = np.empty(width * height * image.channels, np.float32)
        image.pixels.foreach_get(pixels)
        pixels = pixels.reshape(height, width, -1)
        if is_alpha:
            return pixels[..., 3:] if image.channels == 4 and image.alpha_mode != "NONE" else np.ones_like(pixels[..., :1])
        rgb = pixels[..., :3]
        if image.is_float or image.colorspace_settings.name != "sRGB":
            return rgb
        codes = np.arange(256, dtype=np.float32) / 255
        decoded = np.where(codes <= 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4)
        return decoded[(rgb * 255 + 0.5).astype(np.uint8)]

    return Value(key_of(image.name_full, is_alpha), compute, lookup)


def to_texture(value, srgb):
    """Eight-bit rgba, and the `scale` that brings it back to the value. A single channel fills all four."""
    values = np.maximum(value.compute(), 0)
    scale = max(1, float(values.max()))
    values /= scale
    if srgb:
        values = np.where(values <= 0.0031308, values * 12.92, 1.055 * values ** (1 / 2.4) - 0.055)
    height, width, channels = values.shape
    rgba = np.full((height, width, 4), 255, np.uint8)
    rgba[..., : 4 if channels == 1 and not srgb else 3] = values * 255 + 0.5
    return {"width": width, "height": height, "scale": scale}, {"pixels": rgba}
