"""Long texts of many kinds: seeded data, and what Django and pycountry ship."""

import base64
import gettext
import json
import random
import re
import string
import sysconfig
import uuid
from pathlib import Path

PACKAGES = Path(sysconfig.get_paths()["purelib"])
LENGTH = 20_000

# The scales were fitted on texts of these languages. They cover over 15 scripts.
FITTED = "de id sw vi tr ru kk el hy ka ar ug he hi bn pa ta te kn ml th km my zh_Hans ja ko"
FITTED_ON_PLACES = "am gu si"
HELD_OUT = "af be br ca da eo ga gd gl hr hsb ig is kab lv mk ms nb os sk sl sq sv tg tk tt uz"


def translations(package, language):
    lines = {}
    for path in sorted((PACKAGES / package).glob(f"**/{language}/LC_MESSAGES/*.mo")):
        with path.open("rb") as file:
            catalog = gettext.GNUTranslations(file)._catalog
        for source, line in catalog.items():
            if source and line != source:
                lines[" ".join(re.sub(r"%\(\w+\)\w|%\w|\{\w*\}|<[^>]*>", "", line).split())] = None
    return "\n".join(lines)


def django_file(path):
    return (PACKAGES / "django" / path).read_text(encoding="utf-8")


def data(words):
    draw = random.Random(7)
    rows = [
        {
            "id": draw.randrange(10**6),
            "name": " ".join(draw.choices(words, k=2)),
            "price": round(draw.random() * 999, 2),
            "at": f"20{draw.randrange(10, 30)}-0{draw.randrange(1, 9)}-{draw.randrange(10, 28)}",
        }
        for _ in range(400)
    ]
    return {
        "json": json.dumps(rows, separators=(",", ":")),
        "indented json": json.dumps(rows, indent=2),
        "csv": "\n".join(f"{it['id']},{it['at']},{it['price']},{draw.random():.6f}" for it in rows),
        "digits": "".join(draw.choices("0123456789", k=8000)),
        "hex": draw.randbytes(4000).hex(),
        "base64": base64.b64encode(draw.randbytes(6000)).decode(),
        "uuids": "\n".join(str(uuid.UUID(int=draw.getrandbits(128))) for _ in range(250)),
        "emoji": "".join(chr(draw.randrange(0x1F300, 0x1F650)) for _ in range(2000)),
    }


def runs():
    """Lines of one character at three lengths, and what terminals and forms draw."""
    characters = string.punctuation + string.ascii_letters + "0 \t\n█▏░▒▓─━═│┼■●·…—⠿"
    draw = random.Random(7)
    return {
        **{
            f"{length} of {it!r}": (it * length + " x\n") * (2000 // length)
            for it in characters
            for length in (10, 40, 2000)
        },
        "progress": "".join(f"{it}%|{'█' * (it // 2):50}| {it}/100\n" for it in range(101)),
        "form": f"Signed: {'_' * 60}\n" * 50,
        "table": f"╔{'═' * 12}╦{'═' * 8}╗\n║ apples     ║ 12     ║\n╚{'═' * 12}╩{'═' * 8}╝\n" * 30,
        "tree": "├── src\n│   ├── main.c\n│   └── util.c\n" * 50,
        "shapes": "".join(chr(draw.randrange(0x2500, 0x2600)) for _ in range(2000)),
    }


def checked(texts):
    assert all(len(text) > 1000 for text in texts.values())
    return {name: text[:LENGTH] for name, text in texts.items()}


def fitted():
    docstrings = re.findall(r'"""(.*?)"""', django_file("db/models/sql/query.py"), re.DOTALL)
    prose = "\n\n".join(" ".join(it.split()) for it in docstrings)
    return checked(
        {
            "prose": prose,
            "python": django_file("db/models/query.py"),
            "javascript": django_file("contrib/admin/static/admin/js/vendor/jquery/jquery.min.js"),
            "html": django_file("views/templates/technical_500.html"),
            **data(re.findall("[a-z]{3,}", prose)),
            **{it: translations("django", it) for it in FITTED.split()},
            **{it: translations("pycountry", it) for it in FITTED_ON_PLACES.split()},
        }
    )


def held_out():
    return checked({it: translations("django", it) for it in HELD_OUT.split()})
