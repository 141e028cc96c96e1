"""One evaluated frame, in three.js's terms and Blender's axes. src/load/blend/snapshot.ts gives its types."""
import math

import bpy
import numpy as np

from channel import key_of
from materials import describe_material
from meshes import describe_mesh
from world import describe_world

UNDRAWN_TYPES = {
    "VOLUME": "a volume",
    "CURVES": "hair curves",
    "POINTCLOUD": "a point cloud",
    "GPENCIL": "Grease Pencil",
    "GREASEPENCIL": "Grease Pencil",
}
RAYS = {
    "camera": "visible_camera",
    "shadows": "visible_shadow",
    "diffuse": "visible_diffuse",
    "reflections": "visible_glossy",
    "refractions": "visible_transmission",
}


def describe_frame(depsgraph, channel, stand_in_camera):
    frame = Frame(depsgraph, channel)
    for instance in depsgraph.object_instances:
        frame.add(instance)
    scene = depsgraph.scene_eval
    active = active_camera(depsgraph.scene, scene.frame_current + round(scene.frame_subframe))
    cameras = [active, *(o for o in scene.objects if o.type == "CAMERA")]
    cameras = [o.evaluated_get(depsgraph) for o in cameras if o and o.type == "CAMERA" and o.name_full != stand_in_camera]
    return {
        "objects": [frame.finish(batch) for batch in frame.batches.values()],
        "materials": frame.materials,
        "lights": frame.lights,
        "hasActiveCamera": bool(cameras) and cameras[0].name_full == active.name_full,
        "cameras": [describe_camera(camera, depsgraph, frame.warn) for camera in cameras],
        "world": describe_world(scene.world, channel, frame.warn),
        "warnings": frame.warnings,
    }


def active_camera(scene, frame):
    """Blender follows camera markers between renders, but not within the one that is asked for every frame."""
    cuts = sorted((m for m in scene.timeline_markers if m.camera and not m.camera.hide_render), key=lambda m: m.frame)
    passed = [marker for marker in cuts if marker.frame <= frame] or cuts[:1]
    return passed[-1].camera if passed else scene.camera


def columns_of(matrix):
    return [value if math.isfinite(value) else 0 for column in matrix.col for value in column]


class Frame:
    """Takes what it needs from each instance at once: Blender reuses the instance for the next."""

    def __init__(self, depsgraph, channel):
        self.depsgraph, self.channel = depsgraph, channel
        self.batches, self.meshes, self.materials = {}, {}, {}
        self.lights, self.warnings = [], []

    def warn(self, message):
        if message not in self.warnings:
            self.warnings.append(message)

    def add(self, instance):
        thing = instance.object
        if any(system.settings.type == "HAIR" and system.settings.render_type == "PATH"
               for system in thing.particle_systems):
            self.warn(f'the hair of object "{thing.name}" is left out')
        if not instance.show_self:
            return
        # Text, curves and metaballs come round a second time, as meshes.
        if thing.type == "MESH":
            self.add_mesh(instance)
        elif thing.type == "LIGHT":
            self.lights.append({**describe_light(thing, self.warn), "matrix": columns_of(instance.matrix_world)})
        elif thing.type in UNDRAWN_TYPES:
            self.warn(f'object "{thing.name}" is {UNDRAWN_TYPES[thing.type]}, and is left out; convert it to a mesh')

    def add_mesh(self, instance):
        thing = instance.object
        owner = instance.parent if instance.is_instance else thing
        identity = (thing.name_full, owner.name_full, thing.data.as_pointer())
        if identity not in self.batches:
            self.batches[identity] = {**self.describe_object(thing, owner), "matrices": []}
        self.batches[identity]["matrices"].append(columns_of(instance.matrix_world))

    def describe_object(self, thing, owner):
        layer = self.depsgraph.view_layer
        slots = [slot.material for slot in thing.material_slots] or [None]
        names = [self.material_name(layer.material_override or material) for material in slots]
        identity = (thing.data.as_pointer(), *names)
        if identity not in self.meshes:
            self.meshes[identity] = describe_mesh(thing.data, [self.materials[name] for name in names], self.channel)
        hidden = {ray for ray, shown in RAYS.items() if not (getattr(thing, shown) and getattr(owner, shown))}
        if owner.original.indirect_only_get(view_layer=layer):
            hidden.add("camera")
        holdout = thing.is_holdout or owner.is_holdout or owner.original.holdout_get(view_layer=layer)
        return {
            "name": thing.name,
            **self.meshes[identity],
            "materials": names,
            "isShadowCatcher": thing.is_shadow_catcher or owner.is_shadow_catcher,
            "userData": {"hiddenFrom": sorted(hidden), "holdout": holdout},
        }

    def material_name(self, material):
        name = material.name_full if material else ""
        if name not in self.materials:
            evaluated = material and material.evaluated_get(self.depsgraph)
            self.materials[name] = describe_material(evaluated, self.channel, self.warn)
        return name

    def finish(self, batch):
        matrices = np.array(batch["matrices"], np.float32)
        return {**batch, "matrices": self.channel.asset(key_of(matrices), lambda: ({}, {"matrices": matrices}))}


def describe_light(thing, warn):
    """With a watt taken as a lumen, pixels have the values that Cycles gives them."""
    light = thing.data
    lost = list(lost_of_light(thing))
    if lost:
        warn(f'light "{thing.name}": not carried over: {", ".join(lost)}')
    power = light.energy * 2 ** getattr(light, "exposure", 0)
    common = {"name": thing.name, "kind": light.type, "color": list(light.color)}
    if light.type == "SUN":
        return {**common, "intensity": power, "userData": {"sunAngle": math.degrees(light.angle)}}
    if light.type == "AREA":
        x, y, _ = (column.length for column in thing.matrix_world.to_3x3().col)
        width, height = light.size * x, (light.size_y if light.shape in ("RECTANGLE", "ELLIPSE") else light.size) * y
        is_round = light.shape in ("DISK", "ELLIPSE")
        area = width * height * (math.pi / 4 if is_round else 1)
        nits = power / (area * (math.pi if bpy.app.version >= (4, 0) else 4)) if area > 0 else 0
        return {**common, "intensity": nits, "width": width, "height": height, "userData": {"round": is_round}}
    lamp = {**common, "intensity": power / (4 * math.pi), "userData": {"lightRadius": light.shadow_soft_size}}
    lamp["userData"]["softFalloff"] = getattr(light, "use_soft_falloff", bpy.app.version < (4, 0))
    if light.type == "SPOT":
        outer = light.spot_size / 2
        inner = math.acos(math.cos(outer) + (1 - math.cos(outer)) * light.spot_blend)
        lamp.update(angle=outer, penumbra=1 - inner / outer)
        lamp["userData"]["smoothEdge"] = True
    return lamp


def lost_of_light(thing):
    light = thing.data
    if light.use_nodes and light.node_tree and not is_plain_light(light.node_tree):
        yield "its nodes"
    if light.energy < 0:
        yield "its negative power"
    if light.type == "AREA" and light.spread < math.radians(179):
        yield "its spread"
    if not (thing.visible_diffuse and thing.visible_glossy and thing.visible_transmission):
        yield "its ray visibility"
    if not (light.use_shadow if bpy.app.version >= (4, 2) else light.cycles.cast_shadow):
        yield "that it casts no shadow"
    if getattr(light, "use_temperature", False):
        yield "its temperature"
    linking = getattr(thing, "light_linking", None)
    if linking and (linking.receiver_collection or linking.blocker_collection):
        yield "its light linking"


def is_plain_light(tree):
    inputs = [node.inputs for node in tree.nodes if node.type == "EMISSION"]
    return len(tree.links) == 1 and all(i[0].default_value[:3] == (1, 1, 1) and i[1].default_value == 1 for i in inputs)


def describe_camera(thing, depsgraph, warn):
    """`extent` is across the side of the picture that `sensorFit` names: at distance 1, unless it is orthographic."""
    camera = thing.data
    if camera.type not in ("PERSP", "ORTHO"):
        warn(f'camera "{thing.name}" is panoramic, and is taken as a perspective one')
    sensor = camera.sensor_height if camera.sensor_fit == "VERTICAL" else camera.sensor_width
    is_orthographic = camera.type == "ORTHO"
    user_data = {"name": thing.name, "sensorFit": camera.sensor_fit.lower()}
    dof = camera.dof
    if dof.use_dof:
        distance = dof.focus_distance
        if dof.focus_object:
            target = dof.focus_object.evaluated_get(depsgraph)
            point = target.matrix_world.translation
            if target.pose and getattr(dof, "focus_subtarget", "") in target.pose.bones:
                point = target.matrix_world @ target.pose.bones[dof.focus_subtarget].head
            distance = abs((point - thing.matrix_world.translation).dot(thing.matrix_world.col[2].xyz.normalized()))
        focal_length = 1 if is_orthographic else camera.lens / 1000
        if distance > 0:
            user_data.update(apertureRadius=focal_length / (2 * max(dof.aperture_fstop, 1e-5)), focusDistance=distance)
        if dof.aperture_blades >= 3 or dof.aperture_ratio != 1:
            warn(f'camera "{thing.name}": the shape of its aperture is not carried over')
    return {
        "name": thing.name,
        "matrix": columns_of(thing.matrix_world),
        "isOrthographic": is_orthographic,
        "extent": camera.ortho_scale if is_orthographic else sensor / camera.lens,
        "shift": [camera.shift_x, camera.shift_y],
        "near": camera.clip_start,
        "userData": user_data,
    }
