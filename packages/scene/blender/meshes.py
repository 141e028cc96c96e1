"""An evaluated mesh as indexed triangles, sorted by material."""
import numpy as np

from channel import key_of

UV_ATTRIBUTES = ["uv", "uv1", "uv2", "uv3"]


def read(items, field, width, dtype=np.float32):
    values = np.empty(len(items) * width, dtype)
    items.foreach_get(field, values)
    return values.reshape(-1, width)


def describe_mesh(mesh, materials, channel):
    """Sends only the UV maps and colours that the materials read. `uvChannels` says where each UV map went."""
    mesh.calc_loop_triangles()
    positions = read(mesh.vertices, "co", 3)
    vertex_of = read(mesh.loops, "vertex_index", 1, np.int32).ravel()
    triangles = read(mesh.loop_triangles, "loops", 3, np.int32)
    slots = np.minimum(read(mesh.loop_triangles, "material_index", 1, np.int32).ravel(), len(materials) - 1)

    corners = {}
    if mesh.has_custom_normals or read(mesh.polygons, "use_smooth", 1, bool).any():
        corners["normal"] = corner_normals(mesh)
    channels = add_uvs(mesh, [texture["uv"] for m in materials for texture in m["maps"].values()], corners)
    wanted = [material["colorAttribute"] for material in materials if material["colorAttribute"] is not None]
    colors = wanted and color_attribute(mesh, wanted[0])
    if colors:
        values = read(colors.data, "color", 4)[:, :3]
        corners["color"] = values[vertex_of] if colors.domain == "POINT" else values

    key = key_of(positions, vertex_of, triangles, slots, list(corners), *corners.values())
    channel.asset(key, lambda: indexed(positions, vertex_of, triangles, slots, corners))
    return {"mesh": key, "uvChannels": channels}


def corner_normals(mesh):
    if hasattr(mesh, "calc_normals_split"):
        mesh.calc_normals_split()
        return read(mesh.loops, "normal", 3)
    return read(mesh.corner_normals, "vector", 3)


def add_uvs(mesh, names, corners):
    """An empty name is the map that is active for rendering."""
    active = next((layer.name for layer in mesh.uv_layers if layer.active_render), "UVMap")
    used = list(dict.fromkeys(name or active for name in names))[: len(UV_ATTRIBUTES)]
    for attribute, name in zip(UV_ATTRIBUTES, used):
        if name in mesh.uv_layers:
            corners[attribute] = read(mesh.uv_layers[name].data, "uv", 2)
    return {name: used.index(name or active) for name in names if (name or active) in used}


def color_attribute(mesh, name):
    attributes = mesh.color_attributes
    if name:
        return attributes.get(name)
    return attributes[max(0, attributes.render_color_index)] if len(attributes) else None


def indexed(positions, vertex_of, triangles, slots, corners):
    """A corner that matches one chosen corner of its vertex shares that one; those at seams stay apart."""
    everyone = np.arange(len(vertex_of))
    chosen = np.zeros(len(positions), np.int64)
    chosen[vertex_of] = everyone
    twin = chosen[vertex_of]
    matches = np.ones(len(vertex_of), bool)
    for values in corners.values():
        matches &= (values == values[twin]).all(axis=1)
    twin = np.where(matches, twin, everyone)
    kept = twin == everyone
    index_of = (np.cumsum(kept) - 1)[twin].astype(np.uint32)

    arrays = {name: values[kept] for name, values in corners.items()}
    arrays["position"] = positions[vertex_of[kept]]
    arrays["index"] = index_of[triangles[np.argsort(slots, kind="stable")]]
    return {"triangleCounts": np.bincount(slots).tolist()}, arrays
