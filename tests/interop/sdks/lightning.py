import importlib
import os


class Sdk:
    TEXT_ONLY, EXTEND_ADDS, HAS_ENV = True, True, False

    def __init__(self, base, key):
        # It reads these on import. With no user id, the report that it sends of an error starts a login.
        os.environ.update(LIGHTNING_CLOUD_URL=base, LIGHTNING_DISABLE_VERSION_CHECK="1")
        os.environ.update(LIGHTNING_SANDBOX_API_KEY=key, LIGHTNING_API_KEY=key, LIGHTNING_USER_ID="user-1")
        self.module = importlib.import_module("lightning_sdk.sandbox")
        self.client = self.module.Sandbox()

    def start(self, minutes=10, network_policy="deny-all", **options):
        life = {"timeout": minutes * 60000, "persistent": False}
        return self.client.create(network_policy=network_policy, **life, **options)

    def create(self, minutes):
        return self.start(minutes, runtime="python313")

    def create_custom(self):
        # The SDK's own policy type has no domains, but it passes the API's type on.
        api = importlib.import_module("lightning_sdk.lightning_cloud.openapi")
        hosts = {"allowed_domains": ["sbx.invalid"], "allowed_cidrs": ["192.0.2.1/32"]}
        policy = api.V1NetworkPolicy(mode="custom", **hosts)
        return self.start(network_policy=policy, image="python:3.13", instance_type="cpu-2", storage_gb=5)

    def id(self, box):
        return box.sandbox_id

    def connect(self, id):
        return self.client.get(id)

    def list(self, token=None):
        page = self.client.list(page_token=token, limit=50)
        rest = self.list(page.next_page_token) if page.next_page_token else []
        return [box.sandbox_id for box in page.sandboxes] + rest

    def run(self, box, line, cwd=None, env=None):
        result = box.run_command(self.module.RunCommandOpts(cmd="sh", args=["-c", line], cwd=cwd, env=env))
        return result.exit_code, result.output.removesuffix("\n")

    def write(self, box, path, data):
        box.write_file(path, data.decode())

    def read(self, box, path):
        text = box.read_file(path)
        return None if text is None else text.encode()

    def extend(self, box, minutes):
        box.extend_timeout(minutes * 60000)

    def snapshot(self, box):
        return box.snapshot().id

    def restore(self, snapshot):
        return self.start(snapshot_id=snapshot)

    def delete_snapshot(self, snapshot):
        self.client.delete_snapshot(snapshot)

    def delete(self, box):
        box.delete()
