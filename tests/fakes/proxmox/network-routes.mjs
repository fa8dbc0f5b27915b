// The calls for bridges, SDN and the firewall.
import { refuse } from './cluster.mjs';

const INTERFACES = [{ iface: 'vmbr0', type: 'bridge', active: 1, cidr: '192.0.2.2/24', bridge_ports: 'eno1', bridge_vlan_aware: 1 }, { iface: 'vmbr1', type: 'bridge' },
  { iface: 'eno1', type: 'eth', active: 1 }];

function interfaces(c, { type }) {
  const own = INTERFACES.filter((row) => (row.type === 'bridge' ? ['SDN.Audit', 'SDN.Use'].some((one) => c.may(`/sdn/zones/localnetwork/${row.iface}`, one)) : !type));
  return [...own, ...(type ? c.vnets.map(({ vnet }) => ({ iface: vnet, type: 'vnet' })) : [])];
}

export const NETWORK_ROUTES = {
  'GET /nodes/{node}/network': interfaces,
  'GET /cluster/sdn/vnets': (c) => c.vnets.filter(({ zone, vnet }) => c.may(`/sdn/zones/${zone}/${vnet}`, 'SDN.Audit')),
  'GET /cluster/firewall/groups/{group}': (c, p, { group }) => c.firewalls['/cluster']?.groups[group] ?? refuse(`no such security group '${group}'`),
};

for (const level of ['/cluster', '/nodes/{node}', '/nodes/{node}/{type}/{vmid}']) {
  const firewall = (c, parts) => {
    c.need(...parts.vmid ? [`/vms/${parts.vmid}`, 'VM.Audit'] : ['/', 'Sys.Audit']);
    return c.firewalls[level.replace(/\{(\w+)\}/g, (all, key) => parts[key])] ?? {};
  };
  Object.assign(NETWORK_ROUTES, {
    [`GET ${level}/firewall/options`]: (c, p, parts) => ({ digest: 'da39', ...firewall(c, parts).options }),
    [`GET ${level}/firewall/rules`]: (c, p, parts) => (firewall(c, parts).rules ?? []).map((rule, pos) => ({ pos, ...rule })),
  }, level !== '/nodes/{node}' && {
    [`GET ${level}/firewall/aliases`]: (c, p, parts) => firewall(c, parts).aliases ?? [],
    [`GET ${level}/firewall/ipset`]: (c, p, parts) => Object.keys(firewall(c, parts).ipset ?? {}).map((name) => ({ name })),
    [`GET ${level}/firewall/ipset/{name}`]: (c, p, parts) => firewall(c, parts).ipset[parts.name],
  });
}
