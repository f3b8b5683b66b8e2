"""Where the project and the public data sets are."""

import os
from pathlib import Path

PROJECT = Path(__file__).parent.parent
DATA = Path(os.environ.get("BASKETRY_DATA", PROJECT.parent / "shared" / "data")).resolve()
PUBLIC_FILES = sorted(f"{path.parent.name}/{path.name}" for path in DATA.glob("*/*") if path.name != "GoodsTypes.csv")
