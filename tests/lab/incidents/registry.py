"""A registry on the guest's loopback that serves one image under any name. Its layer is /root/layer.tar as it is then."""
import gzip
import hashlib
import json
from http.server import BaseHTTPRequestHandler, HTTPServer

TYPE = 'application/vnd.docker.'
blobs = {}


def digest(data):
    return 'sha256:' + hashlib.sha256(data).hexdigest()


def keep(kind, data):
    blobs[digest(data)] = data
    return {'mediaType': TYPE + kind, 'size': len(data), 'digest': digest(data)}


def manifest():
    with open('/root/layer.tar', 'rb') as file:
        layer = file.read()
    config = {'architecture': 'amd64', 'os': 'linux', 'config': {}, 'rootfs': {'type': 'layers', 'diff_ids': [digest(layer)]}}
    return json.dumps({'schemaVersion': 2, 'mediaType': TYPE + 'distribution.manifest.v2+json',
                       'config': keep('container.image.v1+json', json.dumps(config).encode()),
                       'layers': [keep('image.rootfs.diff.tar.gzip', gzip.compress(layer, 0, mtime=0))]}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = manifest() if '/manifests/' in self.path else blobs.get(self.path.split('/')[-1], b'{}')
        self.send_response(200)
        self.send_header('Content-Type', TYPE + 'distribution.manifest.v2+json')
        self.send_header('Content-Length', str(len(body)))
        self.send_header('Docker-Content-Digest', digest(body))
        self.end_headers()
        if self.command == 'GET':
            self.wfile.write(body)

    do_HEAD = do_GET


HTTPServer(('127.0.0.1', 5000), Handler).serve_forever()
