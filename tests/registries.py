"""A schema registry and an OAuth token endpoint on loopback, after their published APIs."""

import itertools
import threading

from flask import Flask, request
from werkzeug.serving import make_server


class Served:
    """Admits only the user `me` with the password `hush`."""

    def __init__(self):
        self.app, self.requests, self.is_up = Flask(__name__), [], True
        self.app.before_request(self._admit)
        self._server = make_server("127.0.0.1", 0, self.app, threaded=True)
        self.address = f"127.0.0.1:{self._server.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def _admit(self):
        self.requests.append(request.path)
        if not self.is_up:
            return "Service Unavailable", 503
        login = request.authorization
        if not login or (login.username, login.password) != ("me", "hush"):
            return {"error_code": 401, "message": "Unauthorized"}, 401
        return None


class SchemaRegistry(Served):
    def __init__(self):
        super().__init__()
        self.url, self._schemas, self._subjects = f"http://me:hush@{self.address}", [], {}
        self.app.post("/subjects/<path:subject>/versions")(self._register)
        self.app.get("/subjects/<path:subject>/versions/<int:version>")(self._version)
        self.app.get("/schemas/ids/<int:id>")(self._schema)

    def client(self):
        from confluent_kafka.schema_registry import SchemaRegistryClient

        return SchemaRegistryClient({"url": self.url})

    def write(self, serialiser, value, **options):
        from confluent_kafka.serialization import SerializationContext

        conf = {"subject.name.strategy.type": "TOPIC"}
        write = serialiser(schema_registry_client=self.client(), conf=conf, **options)
        return write(value, SerializationContext("posts", "value"))

    def _register(self, subject):
        schema = request.get_json(force=True)
        if schema.get("schemaType") == "AVRO":  # a registry leaves the default out
            del schema["schemaType"]
        if schema not in self._schemas:
            self._schemas.append(schema)
        self._subjects.setdefault(subject, []).append(id := self._schemas.index(schema) + 1)
        return {"id": id}

    def _version(self, subject, version):
        id = self._subjects[subject][version - 1]
        return {"subject": subject, "version": version, "id": id, **self._schemas[id - 1]}

    def _schema(self, id):
        missing = {"error_code": 40403, "message": "Schema not found"}, 404
        return self._schemas[id - 1] if id <= len(self._schemas) else missing


class TokenEndpoint(Served):
    def __init__(self, lifetime=3600):
        super().__init__()
        self.url, self._lifetime = f"http://{self.address}/token", lifetime
        self._numbers = itertools.count()
        self.app.post("/token")(self._grant)

    def _grant(self):
        if request.form["grant_type"] != "client_credentials":
            return {"error": "unsupported_grant_type"}, 400
        token = f"{request.form.get('scope')}.{next(self._numbers)}"
        return {"access_token": token, "token_type": "Bearer", "expires_in": self._lifetime}
