"""A small ray caster of heads: two ellipsoids, the skull and the nose, under a painted texture."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from corrface.data.preprocessing import resize
from corrface.stacks import Array

_TEXTURE = (128, 256)  # latitude x longitude
_POSE_ERROR = 3.0  # degrees: nobody turns exactly as asked
_ROOM_LIGHT, _FLASH_LIGHT = (0.45, 0.6), (0.08, 1.0)  # the strengths of the ambient and the direct light


class Sitting(NamedTuple):
    """One person on one day. Lengths are in frame heights."""

    texture: Array
    axes: Array  # of the skull: across, down, towards the camera
    nose: Array
    centre: Array  # x and y, from the middle of the frame
    light: Array
    backdrop: Array
    exposure: float


def _smooth_noise(random: np.random.Generator, cells: tuple[int, int], size: tuple[int, int]) -> Array:
    return resize(random.standard_normal(cells, np.float32), size)


def _paint(person: np.random.Generator, day: np.random.Generator) -> Array:
    """Skin, eyes, brows, mouth and hair belong to the person; the hairline and glasses change by the day."""
    down = np.linspace(-np.pi / 2, np.pi / 2, _TEXTURE[0])[:, None]
    across = np.abs(np.linspace(-np.pi, np.pi, _TEXTURE[1]))

    def spot(x: float, y: float, width: float, height: float) -> Array:
        away = ((across - x) / width) ** 2 + ((down - y) / height) ** 2
        return np.exp(-(np.minimum(away, 7) ** 2))  # beyond that it is nothing, and exp is slow to underflow

    grain = 0.07 * _smooth_noise(person, (10, 20), _TEXTURE) + 0.04 * _smooth_noise(person, (32, 64), _TEXTURE)
    texture = person.uniform(0.55, 0.8) * (1 + grain + 0.04 * _smooth_noise(day, (16, 32), _TEXTURE))
    eye_x, eye_y, mouth_y = person.uniform([0.33, -0.2, 0.5], [0.47, -0.06, 0.66])
    texture += 0.2 * spot(eye_x, eye_y, person.uniform(0.13, 0.19), 0.05) - 0.7 * spot(eye_x, eye_y, 0.06, 0.05)
    brow = spot(eye_x, eye_y - person.uniform(0.12, 0.2), person.uniform(0.16, 0.26), person.uniform(0.02, 0.05))
    texture -= person.uniform(0.15, 0.45) * brow
    texture -= 0.3 * spot(0, mouth_y, person.uniform(0.22, 0.38), person.uniform(0.03, 0.06) * day.uniform(0.7, 1.5))
    if day.random() < 0.3:
        texture -= 0.5 * (spot(eye_x, eye_y, 0.29, 0.17) - spot(eye_x, eye_y, 0.26, 0.14))
    hairline = (
        person.uniform(-0.85, -0.5) + day.normal(0, 0.06) + person.uniform(0.9, 1.6) / (1 + np.exp(9 - 6 * across))
    )
    hair = person.uniform(0.08, 0.4) + 0.06 * _smooth_noise(day, (12, 128), _TEXTURE)
    return np.where(down < hairline + 0.05 * _smooth_noise(person, (1, 24), (1, _TEXTURE[1])), hair, texture).astype(
        np.float32
    )


@lru_cache(maxsize=8)
def _sitting(seed: int, subject: int, series: int, size: tuple[int, int], zoom: float) -> Sitting:
    room, person, day = (np.random.default_rng([seed, *key]) for key in ((0, 0), (subject, 0), (subject, series)))
    texture = _paint(person, day)
    scale = zoom * day.uniform(0.95, 1.05)
    axes = scale * person.uniform([0.15, 0.21, 0.17], [0.185, 0.25, 0.2])
    centre = day.normal([0, -0.02], [0.04, 0.02]) / zoom
    y, x = _grid(size, centre)
    wall = 0.75 + 0.04 * _smooth_noise(room, (6, 8), size) + 0.02 * _smooth_noise(day, (3, 4), size)
    shirt = day.uniform(0.15, 0.7) + 0.08 * _smooth_noise(day, (24, 32), size)
    backdrop = np.where((abs(x) < 0.55 * axes[0]) & (y > 0), 0.45, wall)
    backdrop = np.where((x / (0.45 * scale)) ** 2 + (y / scale - 0.55) ** 2 / 0.28**2 < 1, shirt, backdrop)
    light = day.normal([0, -0.3, 1], [0.35, 0.15, 0])
    nose = scale * person.uniform([0.022, 0.04, 0.025], [0.036, 0.06, 0.05])
    return Sitting(
        texture, axes, nose, centre, light / np.linalg.norm(light), backdrop.astype(np.float32), day.uniform(0.85, 1.15)
    )


def _grid(size: tuple[int, int], centre: Array) -> tuple[Array, Array]:
    down, across = ((np.arange(side, dtype=np.float32) - side / 2) / size[0] for side in size)
    return down[:, None] - float(centre[1]), across - float(centre[0])


def _hit(origins: Array, direction: Array, axes: Array) -> tuple[Array, Array]:
    """Where parallel rays first meet an ellipsoid: the height towards the camera, and the unit-sphere point."""
    start, step = origins / axes[:, None].astype(np.float32), (direction / axes).astype(np.float32)
    along = step @ start
    reach = along**2 - (step @ step) * (np.einsum("ij,ij->j", start, start) - 1)
    height = (np.sqrt(np.maximum(reach, 0)) - along) / (step @ step)
    return np.where(reach > 0, height, -np.inf), start + step[:, None] * height


class Scene(NamedTuple):
    """All that decides one frame."""

    seed: int
    subject: int
    series: int
    tilt: int
    pan: int
    size: tuple[int, int]
    zoom: float


def _pose(scene: Scene) -> tuple[Sitting, np.random.Generator, float, float, Array]:
    sitting = _sitting(scene.seed, scene.subject, scene.series, scene.size, scene.zoom)
    random = np.random.default_rng([scene.seed, scene.subject, scene.series, scene.tilt + 90, scene.pan + 90])
    nod, turn = np.radians(random.normal([0.6 * scene.tilt, scene.pan], _POSE_ERROR))
    return sitting, random, nod, turn, sitting.centre + random.normal(0, 0.006, 2) + 0.04 * np.sin([turn, -nod])


def face_box(scene: Scene) -> list[int]:
    """Centre x, centre y, width and height of the head, in pixels."""
    sitting, *_, centre = _pose(scene)
    height, width = scene.size
    side = round(2 * sitting.axes[1] * height)
    return [round(width / 2 + centre[0] * height), round(height * (0.5 + centre[1])), side, side]


def _towards(azimuth: int, elevation: int) -> Array:
    across, up = np.radians([-azimuth, elevation])  # in Yale B a positive azimuth lights the left of the image
    return np.array([np.sin(across) * np.cos(up), -np.sin(up), np.cos(across) * np.cos(up)])


def render(scene: Scene, flash: tuple[int, int] | None = None) -> Array:
    """A grey frame from 0 to 1, in steps of 1/255. With a flash, at (azimuth, elevation), the room is dark."""
    (sitting, random, nod, turn, centre), size = _pose(scene), scene.size
    yaw = np.array([[np.cos(turn), 0, -np.sin(turn)], [0, 1, 0], [np.sin(turn), 0, np.cos(turn)]])
    pitch = np.array([[1, 0, 0], [0, np.cos(nod), np.sin(nod)], [0, -np.sin(nod), np.cos(nod)]])
    to_head = (pitch @ yaw).astype(np.float32)
    y, x = _grid(size, centre)
    near = x**2 + y**2 < (1.05 * sitting.axes[1] + sitting.nose[2] / 2) ** 2
    origins = to_head[:, :2] @ np.stack([np.broadcast_to(part, size)[near] for part in (x, y)])
    skull_height, on_skull = _hit(origins, to_head[:, 2], sitting.axes)
    tip = (sitting.axes * [0, 0.15, 0.95]).astype(np.float32)
    nose_height, on_nose = _hit(origins - tip[:, None], to_head[:, 2], sitting.nose)

    row = (np.arcsin(np.clip(on_skull[1], -1, 1)) / np.pi + 0.5) * (_TEXTURE[0] - 1)
    column = (np.arctan2(on_skull[0], on_skull[2]) / (2 * np.pi) + 0.5) * (_TEXTURE[1] - 1)
    is_nose = nose_height > skull_height
    albedo = np.where(
        is_nose, sitting.texture[72, 128], sitting.texture[row.round().astype(int), column.round().astype(int)]
    )
    light, (ambient, direct) = sitting.light, _ROOM_LIGHT
    image = sitting.backdrop.copy()
    if flash is not None:
        light, (ambient, direct) = _towards(*flash), _FLASH_LIGHT
        image *= ambient
        random = np.random.default_rng([scene.seed, scene.subject, *np.mod(flash, 360)])  # each frame's own noise
    lit = np.maximum((to_head @ light).astype(np.float32) @ np.where(is_nose, on_nose, on_skull), 0)
    image[near] = np.where(is_nose | np.isfinite(skull_height), albedo * (ambient + direct * lit), image[near])
    image = sitting.exposure * image + 0.03 * (random.random(size, np.float32) - 0.5)
    return np.rint(255 * np.clip(image, 0, 1)) / np.float32(255)
