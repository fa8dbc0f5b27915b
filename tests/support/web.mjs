import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';

/** A web server on loopback that notes its `requests`. With `days`, over TLS from the gate's own CA. */
export async function serve(t, gate, respond, days, san = 'IP:127.0.0.1') {
  const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd: gate.files, stdio: 'pipe' });
  const key = '-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes';
  const site = { requests: [] };
  const answer = (request, response) => {
    site.requests.push(request.url);
    respond(request, response);
  };
  let server = http.createServer(answer);
  if (days !== undefined) {
    if (!fs.existsSync(gate.file('ca.pem'))) openssl(`req -x509 ${key} -subj /CN=ca -keyout ca.key -out ca.pem`);
    openssl(`req ${key} -subj /CN=shop -addext subjectAltName=${san} -keyout key -out csr`);
    const cert = openssl(`x509 -req -in csr -CA ca.pem -CAkey ca.key -copy_extensions copy -days ${days}`);
    site.expires = new Date(new X509Certificate(cert).validTo).toISOString().replace('.000', '');
    server = https.createServer({ cert, key: fs.readFileSync(gate.file('key')) }, answer);
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  site.port = server.address().port;
  site.url = `http${days === undefined ? '' : 's'}://127.0.0.1:${site.port}`;
  return site;
}
