// The three model APIs, as far as a scripted model needs them. Each reads the tools and the tool results from a
// request, and gives the events that say `call` (a tool of `tools`, with its arguments) or, without one, "Done.".
const named = (type, more) => ({ type, ...more });
const textOf = (content) => (typeof content === 'string' ? content : content.map(({ text }) => text ?? '').join(''));

export const anthropic = {
  path: /^\/v1\/messages(\?|$)/,
  tools: ({ tools = [] }) => tools.map(({ name, input_schema }) => ({ name, schema: input_schema })),
  results: ({ messages }) => messages.flatMap(({ content }) => content).filter(({ type, tool_use_id }) => type === 'tool_result' && !tool_use_id.includes('search'))
    .map(({ content }) => textOf(content)),
  // Claude Code tells only the names at first, and the model asks for the schemas.
  search: (text, known) => {
    const names = [...new Set(text.match(/mcp__opsgate__\w+/g))].filter((name) => !known.some((tool) => tool.name === name)).slice(0, 30);
    return names.length && !text.includes(`select:${names}`) && { tool: { name: 'ToolSearch' }, args: { query: `select:${names}` } };
  },
  events: (id, call) => [
    named('message_start', { message: { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'scripted', content: [], usage: { input_tokens: 1, output_tokens: 1 } } }),
    named('content_block_start', { index: 0, content_block: call ? named('tool_use', { id: `toolu_${id}`, name: call.tool.name, input: {} }) : named('text', { text: '' }) }),
    named('content_block_delta', { index: 0, delta: call ? named('input_json_delta', { partial_json: JSON.stringify(call.args) }) : named('text_delta', { text: 'Done.' }) }),
    named('content_block_stop', { index: 0 }),
    named('message_delta', { delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 1 } }),
    named('message_stop'),
  ],
};

export const openai = {
  path: /^\/v1\/responses$/,
  tools: ({ tools = [] }) => tools.flatMap((tool) => tool.tools?.map((inner) => ({ ...inner, namespace: tool.name })) ?? tool)
    .map(({ name, namespace, parameters }) => ({ name, namespace, schema: parameters })),
  results: ({ input }) => input.filter(({ type }) => type === 'function_call_output').map(({ output }) => textOf(output)),
  events: (id, call) => [
    named('response.created', { response: { id: `resp_${id}` } }),
    named('response.output_item.done', { item: call
      ? named('function_call', { call_id: `call_${id}`, name: call.tool.name, namespace: call.tool.namespace, arguments: JSON.stringify(call.args) })
      : named('message', { id: `msg_${id}`, role: 'assistant', content: [named('output_text', { text: 'Done.' })] }) }),
    named('response.completed', { response: { id: `resp_${id}` } }),
  ],
};

export const google = {
  path: /:streamGenerateContent/,
  tools: ({ tools = [] }) => tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations)
    .map(({ name, parametersJsonSchema }) => ({ name, schema: parametersJsonSchema })),
  results: ({ contents }) => contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse)
    .map(({ functionResponse: { response } }) => response.output ?? response.error),
  events: (id, call) => [{
    candidates: [{ finishReason: 'STOP', content: { role: 'model', parts: [call ? { functionCall: { name: call.tool.name, args: call.args } } : { text: 'Done.' }] } }],
    usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
  }],
};
