"""What the students sent: whose each file is, and a copy of it that can be run."""

import io
import re
import zipfile
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from check import FOLDERS

EXERCISES = {folder.name: folder for folder in FOLDERS.values()}
MAX_BYTES = 2**26  # of one file, or of all that one zip file holds
MAX_MEMBERS = 5000
MAX_NESTING = 2  # a course's download may hold a student's zip file

MOODLE = r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<rest>.*)"
CANVAS = (
    r"(?P<name>[^_\d]+)_(?:LATE_|late_)?(?P<id>\d+)_(?:\d+_|(?=(?:link|text)\.html))(?P<rest>.+)"
)
OUR_TABLES = r"(grades|gradebook)(-\d+)?\.csv"


class Student(NamedTuple):
    """The `id` tells apart two of one `name`, where the course's website gives one."""

    name: str
    id: str = ""


class Submission(NamedTuple):
    """A file: where it was `found`, and its `copy`, or else why there is none."""

    student: Student
    found: PurePosixPath
    copy: Path | None
    fault: str = ""

    @property
    def exercise(self):
        """That in whose folder it lies, or None."""
        return next((EXERCISES[part] for part in self.found.parts if part in EXERCISES), None)


def submissions_in(folder, scratch):
    """Every file below the folder, also in zip files. Each student's are copied side by side."""
    homes = {}
    for found, content in _files(folder, PurePosixPath()):
        student, own_path = _owner_of(found)
        if isinstance(content, str):
            yield Submission(student, found, None, content)
            continue
        home = homes.setdefault(student if student.id else None, scratch / str(len(homes)))
        copy = home / own_path
        while copy.exists():  # a second upload of one name
            copy = copy.parent / "again" / copy.name
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            yield Submission(student, found, copy)
        except OSError as error:
            yield Submission(student, found, None, f"It cannot be copied: {error.strerror}.")


def names_of(students):
    """What to call each student in a table."""
    namesakes = Counter(student.name for student in students)
    return {s: f"{s.name} ({s.id})" if namesakes[s.name] > 1 and s.id else s.name for s in students}


def _owner_of(found):
    """The student, and the file's path as that student had it."""
    parts = found.parts
    for place, part in enumerate(parts):
        if match := re.fullmatch(MOODLE, part) or re.fullmatch(CANVAS, part):
            name = re.sub(r"-\d+(?=\.py$)", "", match["rest"])  # Canvas numbers a second upload
            return Student(match["name"], match["id"]), Path(name, *parts[place + 1 :])
        if not (part in EXERCISES or part.lower().endswith(".zip")):
            break
    first = next((part for part in parts if part not in EXERCISES), parts[0])
    is_file = first == parts[-1] or first.lower().endswith(".zip")
    return Student(PurePosixPath(first).stem if is_file else first), Path(found)


def _files(folder, above):
    """Each file's path, with its bytes or with why they cannot be had."""
    for path in sorted(folder.iterdir()):
        found = above / path.name
        if _is_clutter(path.name) or (not above.parts and re.fullmatch(OUR_TABLES, path.name)):
            continue
        if path.is_symlink() or not (path.is_dir() or path.is_file()):
            yield found, "It is a link, or no ordinary file."
        elif path.is_dir():
            yield from () if (path / "pyvenv.cfg").exists() else _files(path, found)
        elif path.stat().st_size > MAX_BYTES:
            yield found, f"It is larger than {MAX_BYTES // 2**20} MiB."
        else:
            try:
                yield from _unpacked(found, path.read_bytes(), [MAX_BYTES])
            except OSError as error:
                yield found, f"It cannot be read: {error.strerror}."


def _is_clutter(name):
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


def _unpacked(found, content, room, depth=0):
    """The file itself, or what it holds if it is a zip file. `room` lists the bytes left."""
    if found.suffix.lower() != ".zip":
        return [(found, content)]
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = _work_in(archive)
            # zipfile reads no more than the size that a member declares.
            room[0] -= sum(member.file_size for member in members.values())
            if room[0] < 0 or len(members) > MAX_MEMBERS or depth == MAX_NESTING:
                return [(found, f"It unpacks to over {MAX_BYTES // 2**20} MiB, or too many files.")]
            inner = (
                _unpacked(found / path, archive.read(member), room, depth + 1)
                for path, member in members.items()
            )
            return [file for files in inner for file in files] or [(found, "It is empty.")]
    except Exception as error:  # each way of packing has errors of its own
        return [(found, f"It cannot be unpacked: {error}")]


def _work_in(archive):
    """The members by their paths, which cannot lead outside, without clutter and environments."""
    members = {}
    for member in archive.infolist():
        parts = [
            part for part in re.split(r"[/\\:]", member.filename) if part not in ("", ".", "..")
        ]
        if parts and not member.is_dir() and not any(map(_is_clutter, parts)):
            members[PurePosixPath(*parts)] = member
    environments = {path.parent for path in members if path.name == "pyvenv.cfg"}
    return {path: x for path, x in members.items() if environments.isdisjoint(path.parents)}
