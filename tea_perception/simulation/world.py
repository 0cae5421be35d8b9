"""A plant and a camera as a plain SDF world with its meshes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import Floats
from tea_perception.frames.camera import Camera
from tea_perception.frames.image_files import write_rgb
from tea_perception.frames.pose import OPTICAL_IN_BODY, Pose
from tea_perception.simulation.plant.mesh import Mesh
from tea_perception.simulation.plant.plant import Plant
from tea_perception.streams.encoding import BODY_FRAME

WORLD_NAME = "tea_row"
CAMERA_MODEL = "camera"
CAMERA_TOPIC = f"/{CAMERA_MODEL}"
OPTICAL_FRAME = "camera_color_optical_frame"
FRAME_RATE_HZ = 10
STEPS_A_FRAME = 10


def model_name(sway_group: int) -> str:
    return f"row_{sway_group}"


def swaying_parts(mesh: Mesh) -> dict[str, Mesh]:
    return {model_name(group): mesh.part(mesh.sway == group) for group in np.unique(mesh.sway)}


def write_model(folder: Path, name: str, mesh: Mesh, plant: Plant) -> Path:
    """Write one more piece of foliage for the world in that folder, and return its file."""
    path = folder / f"{name}.sdf"
    path.write_text(f'<sdf version="1.9">{_foliage(folder, name, mesh, plant)}</sdf>')
    return path


def write_world(
    folder: Path,
    plant: Plant,
    camera: Camera,
    optical: Pose | Mapping[str, Pose],
    parts: Mapping[str, Mesh] | None = None,
) -> Path:
    """Write the world, with relative paths so that the folder can move, and return its file.

    `parts` are its models by name. By default there is one for each sway group. `optical`
    places the camera, or several by name.
    """
    write_rgb(folder / "meshes" / "atlas.png", plant.surfaces.atlas())
    parts = parts or swaying_parts(plant.mesh)
    models = [_foliage(folder, name, mesh, plant) for name, mesh in parts.items()]
    rig = {CAMERA_MODEL: optical} if isinstance(optical, Pose) else optical
    cameras = [
        _camera(name, camera, pose @ OPTICAL_IN_BODY.inverse()) for name, pose in rig.items()
    ]
    sun = plant.variety.sun
    path = folder / f"{WORLD_NAME}.sdf"
    path.write_text(f"""<?xml version="1.0"?>
<sdf version="1.9">
  <world name="{WORLD_NAME}">
    <physics name="default" type="ignored">
      <max_step_size>{1 / FRAME_RATE_HZ / STEPS_A_FRAME}</max_step_size>
    </physics>
    <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
    <plugin filename="gz-sim-user-commands-system" name="gz::sim::systems::UserCommands"/>
    <plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>
    <plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors">
      <render_engine>ogre2</render_engine>
    </plugin>
    <scene>
      <ambient>0.85 0.85 0.85 1</ambient>
      <background>0.8 0.85 0.9 1</background>
      <grid>false</grid>
    </scene>{_light("sun", plant.variety.sun_direction, sun, shadows=True)}\
{_light("sky", np.array([0.0, -0.3, 1]), 0.9 - 0.6 * sun, shadows=False)}{"".join(models)}\
{"".join(cameras)}
  </world>
</sdf>
""")
    return path


def _light(name: str, source: Floats, strength: float, *, shadows: bool) -> str:
    return f"""
    <light type="directional" name="{name}">
      <cast_shadows>{str(shadows).lower()}</cast_shadows>
      <direction>{_numbers(-source)}</direction>
      <diffuse>1 1 1 1</diffuse>
      <specular>0.6 0.6 0.7 1</specular>
      <intensity>{strength:.3f}</intensity>
    </light>"""


def _foliage(folder: Path, name: str, mesh: Mesh, plant: Plant) -> str:
    """Write the mesh, and return its model."""
    _write_obj(folder / "meshes" / f"{name}.obj", mesh)
    return f"""
    <model name="{name}">
      <static>true</static>
      <link name="link">
        <visual name="visual">
          <geometry><mesh><uri>meshes/{name}.obj</uri></mesh></geometry>
          <material>
            <diffuse>1 1 1 1</diffuse>
            <specular>1 1 1 1</specular>
            <double_sided>true</double_sided>
            <pbr><metal>
              <albedo_map>meshes/atlas.png</albedo_map>
              <metalness>0</metalness>
              <roughness>{plant.variety.roughness:.3f}</roughness>
            </metal></pbr>
          </material>
        </visual>
      </link>
    </model>"""


def optical_frame(camera: str) -> str:
    return OPTICAL_FRAME.replace(CAMERA_MODEL, camera)


def _camera(name: str, camera: Camera, body: Pose) -> str:
    roll_pitch_yaw = Rotation.from_matrix(body.rotation).as_euler("xyz")
    return f"""
    <model name="{name}">
      <static>true</static>
      <pose>{_numbers(body.translation)} {_numbers(roll_pitch_yaw)}</pose>
      <link name="{BODY_FRAME}">
        <sensor name="rgbd" type="rgbd_camera">
          <topic>/{name}</topic>
          <frame_id>{optical_frame(name)}</frame_id>
          <update_rate>{FRAME_RATE_HZ}</update_rate>
          <camera>
            <optical_frame_id>{optical_frame(name)}</optical_frame_id>
            <horizontal_fov>{2 * np.arctan(camera.width / 2 / camera.fx):.9f}</horizontal_fov>
            <image><width>{camera.width}</width><height>{camera.height}</height></image>
            <clip><near>0.02</near><far>10</far></clip>
          </camera>
        </sensor>
      </link>
    </model>"""


def _numbers(values: Floats) -> str:
    return " ".join(f"{value:.9f}" for value in values)


def _write_obj(path: Path, mesh: Mesh) -> None:
    blocks = [
        ("v %.6f %.6f %.6f\n", mesh.vertices),
        ("vn %.3f %.3f %.3f\n", mesh.normals),
        ("vt %.5f %.5f\n", mesh.uv * (1, -1) + (0, 1)),
        ("f %d/%d/%d %d/%d/%d %d/%d/%d\n", np.repeat(mesh.faces + 1, 3, 1)),
    ]
    path.write_text(
        "".join(line * len(rows) % tuple(rows.ravel().tolist()) for line, rows in blocks)
    )
