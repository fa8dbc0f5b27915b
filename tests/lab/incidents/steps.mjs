// The steps that repairs are made of, as plan_create takes them.
export const step = (tool, args, expect) => ({ tool, arguments: args, ...expect && { expect } });

export const edit = (path, old, replacement) => step('file_write', { path, old, new: replacement });
export const write = (path, content, more) => step('file_write', { path, content, ...more });
export const manage = (action, path, more) => step('file_manage', { action, path, ...more });
export const control = (action, service, more) => step('service_control', { action, service, ...more });
export const restart = (service) => step('restart_service', { service });
