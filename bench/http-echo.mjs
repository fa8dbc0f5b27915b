// The peer of bench/http: the official SDK's server with one echo tool, and no token, policy or record.
// It keeps sessions, and so builds no server for each call. With `json` it answers without the event stream that is its default.
import { randomUUID } from 'node:crypto';
import http from 'node:http';
import { createRequire } from 'node:module';

const fromTests = createRequire(new URL('../tests/', import.meta.url));
const { McpServer } = fromTests('@modelcontextprotocol/sdk/server/mcp.js');
const { StreamableHTTPServerTransport } = fromTests('@modelcontextprotocol/sdk/server/streamableHttp.js');
const { z } = fromTests('zod');
const sessions = new Map();

async function newSession() {
  const server = new McpServer({ name: 'echo', version: '1' });
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID, enableJsonResponse: process.argv[2] === 'json', onsessioninitialized: (id) => sessions.set(id, transport),
  });
  server.registerTool('echo', { inputSchema: { message: z.string() } }, ({ message }) => ({ content: [{ type: 'text', text: message }] }));
  await server.connect(transport);
  return transport;
}

const server = http.createServer({ keepAliveTimeout: 120_000 }, async (request, response) => {
  const body = JSON.parse(Buffer.concat(await request.toArray()));
  await (sessions.get(request.headers['mcp-session-id']) ?? await newSession()).handleRequest(request, response, body);
}).listen(0, '127.0.0.1', () => console.log(server.address().port));
