"""Reduces a tree of shader nodes to one surface: a Value for each property of three.js's MeshPhysicalMaterial."""
import bpy

from values import Unsupported, apply, constant, lerp, multiply, saturate

IS_VERSION_4 = bpy.app.version >= (4, 0)
DEFAULTS = {
    "color": 0,
    "opacity": 1,
    "emissive": 0,
    "metalness": 0,
    "roughness": 1,
    "ior": 1.5,
    "specularIntensity": 0,
    "specularColor": 1,
    "transmission": 0,
    "clearcoat": 0,
    "clearcoatRoughness": 0,
    "sheenColor": 0,
    "sheenRoughness": 0.5,
    "anisotropy": 0,
    "anisotropyRotation": 0,
    "holdout": 0,
}
TURN = 6.283185307179586


def surface(**properties):
    """`normal` and `clearcoatNormal` may be there too, each as a map and its strength."""
    return {**{name: constant(level) for name, level in DEFAULTS.items()}, **properties}


def shader_at(at, name):
    source, output = at.follow(at.socket(name))
    if not source:
        return surface()
    if output.type != "SHADER":
        return surface(emissive=source.evaluate(output))
    shader = SHADERS.get(source.node.type)
    if not shader:
        source.lose()
    try:
        return (shader or diffuse)(source)
    except Unsupported as reason:
        at.lost.add(str(reason))
        return diffuse(source)


def normal_at(at, *names):
    source = at.source(*names)
    if not source:
        return None
    if source.node.type == "NORMAL_MAP" and source.node.space == "TANGENT":
        return source.value("Color"), source.value("Strength").number()
    source.lose()
    return normal_at(source, "Normal")


def squared(color):
    """Where Cycles tints light at both faces of glass, three.js's colour is for the whole way through."""
    return multiply(color, color)


def principled(at):
    if not at.value("Subsurface Weight", "Subsurface").equals(0):
        at.lost.add("subsurface scattering")
    if not at.value("Thin Film Thickness").equals(0):
        at.lost.add("its thin film")
    color, ior = at.value("Base Color"), at.value("IOR")
    transmission = saturate(at.value("Transmission Weight", "Transmission"))
    level = at.value("Specular IOR Level", "Specular")
    if IS_VERSION_4:
        # The level leaves glass alone.
        specular = multiply(lerp(multiply(level, 2), constant(1), transmission), at.value("Specular Tint"))
        sheen = multiply(at.value("Sheen Weight"), at.value("Sheen Tint"))
        coat = at.value("Coat Weight")
        if not coat.equals(0) and not at.value("Coat Tint").equals(1):
            at.lost.add("its coat's tint")
    else:
        specular, sheen = lerp(multiply(level, 2), constant(1), transmission), constant(0)
        coat = multiply(at.value("Clearcoat"), 0.25)
        color, ior = (color, constant(1.5)) if transmission.equals(0) else (squared(color), ior)
    return surface(
        color=color,
        opacity=saturate(at.value("Alpha")),
        emissive=multiply(at.value("Emission Color", "Emission"), at.value("Emission Strength")),
        metalness=saturate(at.value("Metallic")),
        roughness=saturate(at.value("Roughness")),
        ior=ior,
        specularIntensity=constant(not specular.equals(0)),
        specularColor=specular,
        transmission=transmission,
        clearcoat=saturate(coat),
        clearcoatRoughness=saturate(at.value("Coat Roughness", "Clearcoat Roughness")),
        sheenColor=sheen,
        sheenRoughness=at.value("Sheen Roughness", default=0.5),
        anisotropy=at.value("Anisotropic"),
        anisotropyRotation=multiply(at.value("Anisotropic Rotation"), TURN),
        normal=normal_at(at, "Normal"),
        clearcoatNormal=normal_at(at, "Coat Normal", "Clearcoat Normal"),
    )


def diffuse(at):
    return surface(color=at.value("Color", "Base Color", default=0.8), normal=normal_at(at, "Normal"))


def glossy(at):
    return {**diffuse(at), "metalness": constant(1), "roughness": saturate(at.value("Roughness"))}


def glass(at):
    one = constant(1)
    base = {**glossy(at), "metalness": constant(0), "specularIntensity": one, "transmission": one}
    return {**base, "color": squared(base["color"]), "specularColor": base["color"], "ior": at.value("IOR")}


def emission(at):
    return surface(emissive=multiply(at.value("Color"), at.value("Strength")))


def transparent(at):
    if not at.value("Color").equals(1):
        at.lost.add("the colour of a Transparent BSDF")
    return surface(opacity=constant(0))


def reflects(shader):
    return not all(shader[name].equals(0) for name in ("color", "specularIntensity", "metalness"))


def mix(at):
    share, a, b = saturate(at.value(0)), shader_at(at, 1), shader_at(at, 2)
    if share.equals(0) or share.equals(1):
        return a if share.equals(0) else b
    if a["opacity"].equals(0) or b["opacity"].equals(0):
        return {**(b if a["opacity"].equals(0) else a), "opacity": lerp(a["opacity"], b["opacity"], share)}
    if reflects(a) and reflects(b):
        at.lost.add("a Mix Shader's two surfaces, which become one that lies between them")
    mixed = {**b, **a, **{name: lerp(a[name], b[name], share) for name in DEFAULTS}}
    # A matte surface has no say in how rough the other's reflection is.
    for matte, other in ((a, b), (b, a)):
        if matte["specularIntensity"].equals(0) and matte["metalness"].equals(0):
            mixed.update(roughness=other["roughness"], ior=other["ior"])
    return mixed


def add(at):
    a, b = shader_at(at, 0), shader_at(at, 1)
    if reflects(a) and reflects(b):
        at.lost.add("the second surface of an Add Shader")
    return {**(a if reflects(a) else b), "emissive": apply("add", lambda a, b: a + b, a["emissive"], b["emissive"])}


SHADERS = {
    "BSDF_PRINCIPLED": principled,
    "BSDF_DIFFUSE": diffuse,
    "BSDF_GLOSSY": glossy,
    "BSDF_ANISOTROPIC": glossy,
    "BSDF_GLASS": glass,
    "BSDF_TRANSPARENT": transparent,
    "EMISSION": emission,
    "BACKGROUND": emission,
    "HOLDOUT": lambda at: surface(holdout=constant(1)),
    "MIX_SHADER": mix,
    "ADD_SHADER": add,
}
