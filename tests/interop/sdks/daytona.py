import os

from daytona import Daytona, DaytonaConfig, v0


class Sdk:
    TEXT_ONLY, EXTEND_ADDS, HAS_ENV = False, False, True

    def __init__(self, base, key):
        # Version 2 ignores DAYTONA_API_URL. Without polling it would open a socket.io channel.
        os.environ["DAYTONA_V0_API_URL"] = base + "/api"
        os.environ["DAYTONA_V2_API_URL"] = base
        os.environ["DAYTONA_USE_DEPRECATED_POLLING"] = "true"
        self.root = Daytona(DaytonaConfig(api_key=key))
        self.client = self.root.v0

    def create(self, minutes, snapshot="daytona-small"):
        life = {"ttl_minutes": minutes, "auto_stop_interval": 0}
        params = v0.CreateSandboxFromSnapshotParams(snapshot=snapshot, network_block_all=True, **life)
        return self.client.create(params)

    def create_custom(self):
        params = v0.CreateSandboxFromImageParams(
            name="custom",
            image="python:3.13",
            resources=v0.Resources(memory=2, disk=5),
            target="eu",
            env_vars={"COLOUR": "red"},
            labels={"job": "tour"},
            domain_allow_list="sbx.invalid",
            network_allow_list="192.0.2.1/32",
            ttl_minutes=10,
        )
        return self.client.create(params)

    def id(self, box):
        return box.id

    def connect(self, id):
        return self.client.get(id)

    def list(self):
        return [box.id for box in self.client.list(v0.ListSandboxesQuery(limit=100))]

    def run(self, box, line, cwd=None, env=None):
        result = box.process.exec(line, cwd=cwd, env=env, timeout=30)
        return result.exit_code, result.result.removesuffix("\n")

    def write(self, box, path, data):
        box.fs.upload_file(data, path)

    def read(self, box, path):
        try:
            return box.fs.download_file(path)
        except v0.DaytonaFileNotFoundError:
            return None

    def extend(self, box, minutes):
        box.set_ttl(minutes)

    def snapshot(self, box):
        box.create_snapshot("saved")
        return "saved"

    def restore(self, snapshot):
        return self.create(10, snapshot)

    def delete_snapshot(self, snapshot):
        self.client.snapshot.delete(snapshot)

    def delete(self, box):
        box.delete(wait=True)
