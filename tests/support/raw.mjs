// MCP lines as bytes, for what no client library would send.
import readline from 'node:readline';

export const MODERN = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28', 'io.modelcontextprotocol/clientCapabilities': {} };

export class RawClient {
  #id = 0;

  constructor(gate) {
    this.child = gate.spawn(['serve']);
    this.child.stdin.on('error', () => {});
    this.lines = readline.createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
  }

  write(message) {
    const isBytes = typeof message === 'string' || Buffer.isBuffer(message);
    this.child.stdin.write(isBytes ? message : JSON.stringify(message));
    this.child.stdin.write('\n');
  }

  /** Sends a request and gives its id. */
  send(method, params) {
    this.write({ jsonrpc: '2.0', id: ++this.#id, method, params });
    return this.#id;
  }

  /** The next message, or undefined at the end. */
  async next() {
    const { value } = await this.lines.next();
    return value && JSON.parse(value);
  }

  request(method, params) {
    this.send(method, params);
    return this.next();
  }

  async initialize(protocolVersion, capabilities = {}) {
    const response = await this.request('initialize', { protocolVersion, capabilities, clientInfo: { name: 'raw', version: '1' } });
    this.write({ jsonrpc: '2.0', method: 'notifications/initialized' });
    return response;
  }
}
