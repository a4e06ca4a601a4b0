"""A team's own history of names."""

from conftest import write_data

HISTORY = "releases\t1.0=1.0.4 1.1=1.1 2.0=2.0.3\nmodule\tacme\t+1.0 -2.0\tgadget gizmo\n"


def write_history(folder, text):
    write_data(folder, {}, documents={"api-libraries": {"libraries": {"acme-kit": {"modules": ["acme"]}}}})
    (folder / "api").mkdir()
    (folder / "api/acme-kit.txt").write_bytes(text.encode())
    return folder
