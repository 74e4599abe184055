"""STL, OBJ, 3MF, GLB and DXF writers. A mesh library takes longer to import than these take to run."""

import io
import json
import struct
import zipfile
from collections.abc import Mapping

import numpy as np

from sketchsmith.rings.geometry.curves import Floats, unit
from sketchsmith.rings.geometry.solids import Solid

_OPEN_XML = "http://schemas.openxmlformats.org/package/2006"
_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
_GL_UNSIGNED_INT, _GL_FLOAT, _GL_VERTICES, _GL_INDICES = 5125, 5126, 34962, 34963


def zipped(files: Mapping[str, bytes | str]) -> bytes:
    """An archive with no clock time in it, so that equal contents give equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def _rows(template: str, table: np.ndarray) -> str:
    return template * len(table) % tuple(table.ravel().tolist())


def stl(body: Solid) -> bytes:
    corners = body.vertices[body.faces]
    records = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    records["corners"] = corners
    records["normal"] = unit(np.cross(*np.diff(corners.astype(float), axis=1).swapaxes(0, 1)))
    return struct.pack("<80sI", b"sketchsmith ring, millimetres".ljust(80), len(records)) + records.tobytes()


def obj(body: Solid) -> bytes:
    lines = _rows("v %.9g %.9g %.9g\n", body.vertices) + _rows("f %d %d %d\n", body.faces + 1)
    return f"# sketchsmith ring, millimetres\no ring\n{lines}".encode()


def three_mf(body: Solid) -> bytes:
    vertices = _rows('<vertex x="%.9g" y="%.9g" z="%.9g"/>\n', body.vertices)
    triangles = _rows('<triangle v1="%d" v2="%d" v3="%d"/>\n', body.faces)
    return zipped(
        {
            "[Content_Types].xml": f'{_XML}<Types xmlns="{_OPEN_XML}/content-types">'
            '<Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            '<Default Extension="model" '
            'ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>'
            "</Types>",
            "_rels/.rels": f'{_XML}<Relationships xmlns="{_OPEN_XML}/relationships">'
            '<Relationship Id="model" Target="/3D/3dmodel.model" '
            'Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>',
            "3D/3dmodel.model": f'{_XML}<model unit="millimeter" '
            'xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02">'
            '<resources><object id="1" name="ring" type="model"><mesh>'
            f"<vertices>\n{vertices}</vertices><triangles>\n{triangles}</triangles>"
            '</mesh></object></resources><build><item objectid="1"/></build></model>',
        }
    )


def glb(body: Solid, colour: tuple[float, float, float]) -> bytes:
    """Polished metal, in glTF's own frame: metres, with y up."""
    vertices, normals, faces = body.vertices, body.normals, body.faces
    y_up = np.array(((1, 0, 0), (0, 0, -1), (0, 1, 0)))
    positions = (vertices @ y_up / 1000).astype("<f4")
    blocks = [positions.tobytes(), (normals @ y_up).astype("<f4").tobytes(), faces.astype("<u4").tobytes()]
    vectors = {"componentType": _GL_FLOAT, "type": "VEC3", "count": len(positions)}
    polished = {"baseColorFactor": [*colour, 1], "metallicFactor": 1, "roughnessFactor": 0.12}
    document = {
        "asset": {"version": "2.0", "generator": "sketchsmith"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "ring", "mesh": 0}],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1}, "indices": 2, "material": 0}]}
        ],
        "materials": [{"name": "metal", "pbrMetallicRoughness": polished}],
        "accessors": [
            {"bufferView": 0, **vectors, "min": positions.min(0).tolist(), "max": positions.max(0).tolist()},
            {"bufferView": 1, **vectors},
            {"bufferView": 2, "componentType": _GL_UNSIGNED_INT, "type": "SCALAR", "count": faces.size},
        ],
        "bufferViews": [
            {
                "buffer": 0,
                "byteOffset": sum(map(len, blocks[:index])),
                "byteLength": len(blocks[index]),
                "target": use,
            }
            for index, use in enumerate((_GL_VERTICES, _GL_VERTICES, _GL_INDICES))
        ],
        "buffers": [{"byteLength": sum(map(len, blocks))}],
    }
    text = json.dumps(document).encode()
    chunks = b"".join(
        struct.pack("<I4s", len(content), kind) + content
        for kind, content in ((b"JSON", text + b" " * (-len(text) % 4)), (b"BIN", b"".join(blocks)))
    )
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def dxf(layers: Mapping[str, Floats]) -> bytes:
    """Closed 3D polylines in millimetres, one to a layer, in the R12 form that every CAD program reads."""
    entities = "".join(
        f"0\nPOLYLINE\n8\n{name}\n66\n1\n10\n0\n20\n0\n30\n0\n70\n9\n"
        + _rows(f"0\nVERTEX\n8\n{name}\n10\n%.5f\n20\n%.5f\n30\n%.5f\n70\n32\n", line)
        + f"0\nSEQEND\n8\n{name}\n"
        for name, line in layers.items()
    )
    header = "0\nSECTION\n2\nHEADER\n9\n$ACADVER\n1\nAC1009\n9\n$INSUNITS\n70\n4\n0\nENDSEC\n"
    return f"{header}0\nSECTION\n2\nENTITIES\n{entities}0\nENDSEC\n0\nEOF\n".encode()
