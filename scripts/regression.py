"""MLton's regression programs, set up as its bin/regression sets them up."""

from pathlib import Path

from scripts import mlton

LIBRARIES = ["basis", "mlton", "sml-nj"]
ANNOTATIONS = ["allowFFI true", "allowOverload true", "allowExtendedTextConsts true"] + [
    f"{fault}{construct} ignore" for fault in ("nonexhaustive", "redundant") for construct in ("Bind", "Match")
]
UNSUPPORTED_BY_MLTON = {"serialize"}


def sources() -> list[Path]:
    found = sorted((mlton.fetch().source / "regression").glob("*.sml"))
    return [source for source in found if source.stem not in UNSUPPORTED_BY_MLTON]


def dump_arguments(source: Path) -> tuple[str, dict[str, bytes], list[str]]:
    """For mlton.dump."""
    libraries = "".join(f"$(SML_LIB)/basis/{name}.mlb\n" for name in LIBRARIES)
    annotations = " ".join(f'"{annotation}"' for annotation in ANNOTATIONS)
    mlb = f"{libraries}ann {annotations} in {source.name} end\n"
    flags = ["-const", "Exn.keepHistory true"] if source.stem.startswith("exn-history") else []
    return f"{source.stem}.mlb", {f"{source.stem}.mlb": mlb.encode(), source.name: source.read_bytes()}, flags
