"""Evaluates the nodes that give colours and numbers, as far as they are functions of images and constants."""
import numpy as np
from mathutils import Euler, Matrix

from values import Lookup, Unsupported, Value, apply, as_rgb, constant, grey, image_value, lerp, multiply, saturate

BLENDS = {
    "MIX": lambda a, b: b,
    "ADD": np.add,
    "SUBTRACT": np.subtract,
    "DIVIDE": np.divide,
    "DARKEN": np.minimum,
    "LIGHTEN": np.maximum,
    "DIFFERENCE": lambda a, b: np.abs(a - b),
    "SCREEN": lambda a, b: 1 - (1 - a) * (1 - b),
    "OVERLAY": lambda a, b: np.where(a < 0.5, 2 * a * b, 1 - 2 * (1 - a) * (1 - b)),
}
MATH = {
    "ADD": lambda a, b, c: a + b,
    "SUBTRACT": lambda a, b, c: a - b,
    "MULTIPLY": lambda a, b, c: a * b,
    "DIVIDE": lambda a, b, c: a / b,
    "MULTIPLY_ADD": lambda a, b, c: a * b + c,
    "POWER": lambda a, b, c: a**b,
    "MINIMUM": lambda a, b, c: np.minimum(a, b),
    "MAXIMUM": lambda a, b, c: np.maximum(a, b),
    "LESS_THAN": lambda a, b, c: (a < b).astype(np.float32),
    "GREATER_THAN": lambda a, b, c: (a > b).astype(np.float32),
    "ROUND": lambda a, b, c: np.floor(a + 0.5),
    "ABSOLUTE": lambda a, b, c: np.abs(a),
}
WRAPS = {"REPEAT": "repeat", "MIRROR": "mirror"}
RAMP_STEPS = 256
# What a node that depends on the angle of view gives over most of a surface.
TYPICAL_FRESNEL = 0.1


class Node:
    """A node within the groups that lead to it, as one kind of ray sees it. `lost` gathers what cannot be evaluated."""

    def __init__(self, node, ray, lost, group=None):
        self.node, self.ray, self.lost, self.group = node, ray, lost, group

    def socket(self, *names):
        """The first of these inputs that there is, by name or index: Blender 4 renamed many."""
        inputs = [socket for socket in self.node.inputs if socket.enabled]
        for name in names:
            found = inputs[name : name + 1] if isinstance(name, int) else [s for s in inputs if s.name == name]
            if found:
                return found[0]
        return None

    def follow(self, socket):
        """The node and output that feed an input, through reroutes and groups; or None and the input that holds its value."""
        link = next((link for link in socket.links if link.is_valid and not link.is_muted), None) if socket.is_linked else None
        if not link:
            return None, socket
        node, output = link.from_node, link.from_socket
        source = Node(node, self.ray, self.lost, self.group)

        def twin(sockets):
            return next((other for other in sockets if other.identifier == output.identifier), None)

        if node.mute:
            onward = source, next((link.from_socket for link in node.internal_links if link.to_socket == output), None)
        elif node.type == "REROUTE":
            onward = source, node.inputs[0]
        elif node.type == "GROUP_INPUT" and self.group:
            onward = self.group, twin(self.group.node.inputs)
        elif node.type == "GROUP" and node.node_tree:
            end = next((n for n in node.node_tree.nodes if n.type == "GROUP_OUTPUT" and n.is_active_output), None)
            onward = Node(end, self.ray, self.lost, source), end and twin(end.inputs)
        else:
            return source, output
        return onward[0].follow(onward[1]) if onward[1] else (None, socket)

    def source(self, *names):
        socket = self.socket(*names)
        return self.follow(socket)[0] if socket else None

    def value(self, *names, default=0):
        socket = self.socket(*names)
        if not socket:
            return constant(default)
        source, origin = self.follow(socket)
        try:
            value = source.evaluate(origin) if source else constant(getattr(origin, "default_value", default))
            return grey(value) if socket.type == "VALUE" else value
        except Unsupported as reason:
            self.lost.add(str(reason))
            return constant(socket.default_value)

    def lose(self):
        self.lost.add(f"the {self.node.bl_label} node")

    def evaluate(self, output):
        evaluator = EVALUATORS.get(self.node.type)
        value = evaluator and evaluator(self, output)
        if value:
            return value
        self.lose()
        return self.stand_in(output)

    def stand_in(self, output):
        """Roughly the node's average, so that what follows it still gives a likely colour."""
        if self.node.type in ("FRESNEL", "LAYER_WEIGHT"):
            return constant(TYPICAL_FRESNEL)
        if output.type == "RGBA" and self.socket("Color1"):
            return lerp(self.value("Color1"), self.value("Color2"), constant(0.5))
        return self.value("Color", "Value", default=0.5)

    def mapping(self, is_direction):
        """The coordinates at the Vector input: their source, as in `Lookup`, and the matrix that is applied to them."""
        source, output = self.follow(self.socket("Vector"))
        kind = source and source.node.type
        if not source or (kind == "TEX_COORD" and output.name in (("Generated", "Object") if is_direction else ("UV",))):
            return (None if is_direction else ""), Matrix()
        if kind == "UVMAP":
            return source.node.uv_map, Matrix()
        if kind != "MAPPING":
            raise Unsupported(f"the {output.name} coordinates of an image")
        origin, matrix = source.mapping(is_direction)
        location, rotation, scale = (as_rgb(source.value(name).mean()).tolist() for name in ("Location", "Rotation", "Scale"))
        own = Matrix.LocRotScale(location, Euler(rotation), scale)
        return origin, (own.inverted_safe() if source.node.vector_type == "TEXTURE" else own) @ matrix


def image_texture(at, output):
    node = at.node
    image = node.image and node.image.original
    if not image or image.size[0] == 0:
        raise Unsupported(f'the missing image "{image.filepath}"' if image else "an image node with no image")
    if node.projection not in ("FLAT", "EQUIRECTANGULAR"):
        raise Unsupported(f'the {node.projection.lower()} projection of image "{image.name}"')
    if image.source in ("TILED", "SEQUENCE", "MOVIE"):
        at.lost.add(f'all but one tile or frame of image "{image.name}"')
    source, matrix = at.mapping(node.type == "TEX_ENVIRONMENT")
    wrap = WRAPS.get(getattr(node, "extension", "REPEAT"), "clamp")
    lookup = Lookup(source, tuple(map(tuple, matrix)), wrap, node.interpolation == "Closest")
    return image_value(image, lookup, output.name == "Alpha")


def color_attribute(at, output):
    node = at.node
    if output.name != "Color" or getattr(node, "attribute_type", "GEOMETRY") != "GEOMETRY":
        return constant(1) if output.name == "Alpha" else None
    white = constant(1)
    return Value(white.key, white.compute, None, node.layer_name if node.type == "VERTEX_COLOR" else node.attribute_name)


def mix(at, _):
    node = at.node
    share, a, b = saturate(at.value(0)), at.value(1), at.value(2)
    blend = node.blend_type if getattr(node, "data_type", "RGBA") == "RGBA" else "MIX"
    if blend == "MULTIPLY":
        mixed = multiply(a, lerp(constant(1), b, share))
    elif blend in BLENDS:
        mixed = lerp(a, b if blend == "MIX" else apply(blend, BLENDS[blend], a, b), share)
    else:
        at.lost.add(f"the {blend.lower().replace('_', ' ')} blend mode")
        return a
    return saturate(mixed) if getattr(node, "use_clamp", False) or getattr(node, "clamp_result", False) else mixed


def math(at, _):
    operation = at.node.operation
    if operation not in MATH:
        return None
    result = apply(operation, MATH[operation], at.value(0), at.value(1), at.value(2))
    return saturate(result) if at.node.use_clamp else result


def map_range(at, _):
    if at.node.interpolation_type != "LINEAR" or at.node.data_type != "FLOAT":
        return None
    share = apply("unlerp", lambda x, low, high: (x - low) / (high - low), at.value(0), at.value(1), at.value(2))
    return lerp(at.value(3), at.value(4), saturate(share) if at.node.clamp else share)


def through_table(table, value):
    """`table` has a row for each of RAMP_STEPS + 1 inputs from 0 to 1, and a column for each channel."""
    steps = np.linspace(0, 1, RAMP_STEPS + 1)

    def look_up(x):
        channels = [np.interp(as_rgb(x)[..., c], steps, column) for c, column in enumerate(zip(*table))]
        return np.stack(channels, axis=-1).astype(np.float32)

    return apply(table, look_up, value)


def color_ramp(at, output):
    colors = [at.node.color_ramp.evaluate(step / RAMP_STEPS) for step in range(RAMP_STEPS + 1)]
    return through_table([color[3:] if output.name == "Alpha" else color[:3] for color in colors], at.value(0))


def rgb_curves(at, _):
    mapping = at.node.mapping
    mapping.initialize()
    *curves, combined = mapping.curves
    levels = [mapping.evaluate(combined, step / RAMP_STEPS) for step in range(RAMP_STEPS + 1)]
    table = [[mapping.evaluate(curve, level) for curve in curves] for level in levels]
    return lerp(at.value(1), through_table(table, at.value(1)), at.value(0))


def separate(at, output):
    channel = list(at.node.outputs).index(output)
    is_rgb = getattr(at.node, "mode", "RGB") == "RGB"
    return is_rgb and apply(("channel", channel), lambda rgb: as_rgb(rgb)[..., channel : channel + 1], at.value(0))


def combine(at, _):
    is_rgb = getattr(at.node, "mode", "RGB") == "RGB"
    return is_rgb and apply("combine", lambda *rgb: np.concatenate(np.broadcast_arrays(*rgb), -1), *map(at.value, range(3)))


def brightness_contrast(at, _):
    def adjust(color, brightness, contrast):
        return np.maximum(0, (1 + contrast) * color + brightness - contrast / 2)

    return apply("contrast", adjust, *map(at.value, range(3)))


def light_path(at, output):
    if output.name not in ("Is Camera Ray", "Is Shadow Ray"):
        at.lose()
    return constant(output.name == f"Is {at.ray} Ray")


EVALUATORS = {
    "RGB": lambda at, output: constant(output.default_value),
    "VALUE": lambda at, output: constant(output.default_value),
    "TEX_IMAGE": image_texture,
    "TEX_ENVIRONMENT": image_texture,
    "VERTEX_COLOR": color_attribute,
    "ATTRIBUTE": color_attribute,
    "MIX": mix,
    "MIX_RGB": mix,
    "MATH": math,
    "MAP_RANGE": map_range,
    "CLAMP": lambda at, _: apply("clamp", np.clip, *map(at.value, range(3))),
    "VALTORGB": color_ramp,
    "CURVE_RGB": rgb_curves,
    "INVERT": lambda at, _: lerp(at.value(1), apply("invert", lambda x: 1 - x, at.value(1)), at.value(0)),
    "GAMMA": lambda at, _: apply("gamma", np.power, at.value(0), at.value(1)),
    "BRIGHTCONTRAST": brightness_contrast,
    "RGBTOBW": lambda at, _: grey(at.value(0)),
    "SEPARATE_COLOR": separate,
    "SEPRGB": separate,
    "COMBINE_COLOR": combine,
    "COMBRGB": combine,
    "LIGHT_PATH": light_path,
}
