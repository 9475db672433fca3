"""A chart as a file, drawn without a browser and without the network."""

from typing import Any

import vl_convert

PNG_SCALE = 3


def svg(spec: dict[str, Any]) -> str:
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def png(spec: dict[str, Any]) -> bytes:
    return vl_convert.vegalite_to_png(spec, scale=PNG_SCALE, allowed_base_urls=[])
