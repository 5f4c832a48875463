// Between the rows of the register map and those of the classifier.
package pass_rows;
  import pass_matching::*;
  import pass_registers::*;

  function automatic rule_t rule_of(rule_block_t row);
    return '{
        entry: '{
            exists: row.exists, its_priority: row.its_priority, fid: row.fid, path: row.path,
            denies: row.denies, strict: row.strict, loose: row.loose, is_inline: row.is_inline,
            fails_open: row.fails_open, audit: row.audit
        },
        openers: row.openers,
        common: {row.tenant, row.vni, row.vlan, row.protocol, row.ipv6, row.has_ports},
        common_mask: {
            row.tenant_mask, row.vni_mask, row.vlan_mask, row.protocol_mask, row.ipv6_mask,
            row.has_ports_mask
        },
        client: {row.client, row.client_mask},
        server: {row.server, row.server_mask},
        client_ports: {row.first_client_port, row.last_client_port},
        server_ports: {row.first_server_port, row.last_server_port}
    };
  endfunction

  function automatic rule_block_t row_of_rule(rule_t it);
    return '{
        exists: it.entry.exists, its_priority: it.entry.its_priority, fid: it.entry.fid,
        path: it.entry.path, denies: it.entry.denies, strict: it.entry.strict, loose: it.entry.loose,
        is_inline: it.entry.is_inline, fails_open: it.entry.fails_open, audit: it.entry.audit,
        openers: it.openers,
        tenant: it.common.tenant, tenant_mask: it.common_mask.tenant,
        vni: it.common.vni, vni_mask: it.common_mask.vni,
        vlan: it.common.vlan, vlan_mask: it.common_mask.vlan,
        protocol: it.common.protocol, protocol_mask: it.common_mask.protocol,
        ipv6: it.common.ipv6, ipv6_mask: it.common_mask.ipv6,
        has_ports: it.common.has_ports, has_ports_mask: it.common_mask.has_ports,
        client: it.client.address, client_mask: it.client.mask,
        server: it.server.address, server_mask: it.server.mask,
        first_client_port: it.client_ports.first, last_client_port: it.client_ports.last,
        first_server_port: it.server_ports.first, last_server_port: it.server_ports.last
    };
  endfunction

  function automatic scope_t scope_of(scope_block_t row);
    return '{
        owner: {row.tenant, row.generation}, network: {row.vni, row.vlan}, ipv6: row.ipv6,
        prefix: {row.address, row.address_mask}
    };
  endfunction

  function automatic scope_block_t row_of_scope(scope_t it);
    return '{
        tenant: it.owner.tenant, generation: it.owner.generation,
        vni: it.network.vni, vlan: it.network.vlan, ipv6: it.ipv6,
        address: it.prefix.address, address_mask: it.prefix.mask
    };
  endfunction
endpackage
