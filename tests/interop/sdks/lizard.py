import os

from lizard import NotFoundError, Sandbox


class Sdk:
    TEXT_ONLY, EXTEND_ADDS, HAS_ENV = False, False, True

    def __init__(self, base, key):
        os.environ.update(LIZARD_API_URL=base, LIZARD_API_KEY=key)

    def start(self, minutes=10, **options):
        options |= {"project_id": "project-1", "timeout_ms": minutes * 60000, "internet_access": False}
        return Sandbox.create("interpreter", **options)

    def create(self, minutes):
        return self.start(minutes)

    def create_custom(self):
        hosts = ["sbx.invalid", "192.0.2.1"]
        return self.start(size="small", envs={"COLOUR": "red"}, metadata={"job": "tour"}, allowed_hosts=hosts)

    def id(self, box):
        return box.sandbox_id

    def connect(self, id):
        return Sandbox.connect(id)

    def list(self):
        return [info.sandbox_id for info in Sandbox.list()]

    def run(self, box, line, cwd=None, env=None):
        result = box.process.exec_(["/bin/sh", "-c", line], workdir=cwd, envs=env, timeout_ms=30000)
        return result.exit_code, result.stdout

    def write(self, box, path, data):
        box.fs.write(path, data)

    def read(self, box, path):
        try:
            return box.fs.read_bytes(path)
        except NotFoundError:
            return None

    def extend(self, box, minutes):
        box.set_timeout(minutes * 60000)

    def snapshot(self, box):
        return Sandbox.wait_for_snapshot(box.snapshot("saved")["id"])["id"]

    def restore(self, snapshot):
        # Sandbox.restore cannot turn the network off.
        return self.start(snapshot_id=snapshot)

    def delete_snapshot(self, snapshot):
        Sandbox.delete_snapshot(snapshot)

    def delete(self, box):
        assert box.kill()
