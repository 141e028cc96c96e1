"""A material as the properties and maps of three.js's MeshPhysicalMaterial."""
import math

from channel import key_of
from nodes import Node
from shaders import DEFAULTS, shader_at, surface
from values import as_rgb, constant, to_texture

COLORS = {"color", "emissive", "specularColor", "sheenColor"}
MAPS = {
    "color": "map",
    "opacity": "alphaMap",
    "emissive": "emissiveMap",
    "metalness": "metalnessMap",
    "roughness": "roughnessMap",
    "specularIntensity": "specularIntensityMap",
    "specularColor": "specularColorMap",
    "transmission": "transmissionMap",
    "clearcoat": "clearcoatMap",
    "clearcoatRoughness": "clearcoatRoughnessMap",
    "sheenColor": "sheenColorMap",
    "sheenRoughness": "sheenRoughnessMap",
}


def output_of(owner, ray, lost):
    """The output node of a material or a world, as Cycles would choose it."""
    node = owner.use_nodes and owner.node_tree and owner.node_tree.get_output_node("CYCLES")
    return Node(node, ray, lost) if node else None


def describe_material(material, channel, warn):
    lost = set()
    output = material and output_of(material, "Camera", lost)
    shader = shader_at(output, "Surface") if output else plain_surface(material)
    properties, maps = {}, {}
    for name in DEFAULTS:
        value = shader[name]
        if value.lookup and name in MAPS and value.lookup.source is not None:
            maps[MAPS[name]] = {**describe_map(value, name in COLORS, channel), "scales": name}
            value = constant(1)
        if value.lookup or (value.color_attribute is not None and name != "color"):
            lost.add(f"the variation of its {name}")
        properties[name] = as_rgb(value.mean()).tolist() if name in COLORS else value.number()
    for name in ("normal", "clearcoatNormal"):
        value, strength = shader.get(name) or (None, 0)
        if value and value.lookup:
            maps[f"{name}Map"] = describe_map(value, False, channel)
            properties[f"{name}Scale"] = [strength, strength]

    user_data = {"holdout": properties.pop("holdout") > 0.5, "hiddenFrom": []}
    if output:
        properties.update(volume_of(output, shader))
        if output.source("Displacement"):
            lost.add("its displacement")
        # Windows are often made clear to shadow rays alone.
        if shader_at(output_of(material, "Shadow", set()), "Surface")["opacity"].equals(0):
            user_data["hiddenFrom"].append("shadows")
    if lost:
        warn(f'material "{material.name}": not carried over: {", ".join(sorted(lost))}')
    return {
        "name": material.name if material else "",
        "properties": properties,
        "maps": maps,
        "colorAttribute": shader["color"].color_attribute,
        "userData": user_data,
    }


def plain_surface(material):
    """What Cycles makes of a material with no nodes, and of no material."""
    color, metallic, roughness = (material.diffuse_color, material.metallic, material.roughness) if material else (0.8, 0, 0.5)
    return surface(
        color=constant(color), metalness=constant(metallic), roughness=constant(roughness), specularIntensity=constant(1)
    )


def describe_map(value, srgb, channel):
    lookup = value.lookup
    (a, c, _, e), (b, d, _, f), *_ = lookup.matrix
    return {
        "image": channel.asset(key_of(value.key, srgb), lambda: to_texture(value, srgb)),
        "srgb": srgb,
        "uv": lookup.source or "",
        "matrix": [a, b, 0, c, d, 0, e, f, 1],
        "wrap": lookup.wrap,
        "nearest": lookup.nearest,
    }


def volume_of(output, shader):
    """Glass may absorb. Any other volume is left out, with its container if that has no surface."""
    volume = output.source("Volume")
    if not volume:
        return {}
    if volume.node.type != "VOLUME_ABSORPTION" or shader["transmission"].equals(0):
        output.lost.add("its volume")
        return {} if output.source("Surface") else {"opacity": 0}
    density = volume.value("Density").number()
    coefficients = [density * max(0, 1 - level) for level in as_rgb(volume.value("Color").mean()).tolist()]
    if max(coefficients) <= 0:
        return {}
    distance = 1 / max(coefficients)
    return {"attenuationDistance": distance, "attenuationColor": [math.exp(-c * distance) for c in coefficients]}
