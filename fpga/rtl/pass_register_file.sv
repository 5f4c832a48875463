// Generated from protocol/registers.toml by `make generate`. Do not edit.
//
// `read` follows `address` by a cycle.
module pass_register_file
  import pass_registers::*;
(
    input logic clk,
    input logic rst,
    input register_t address,
    input logic writes,
    input logic [31:0] written,
    output logic [31:0] read,
    input card_block_t card,
    input traffic_block_t traffic,
    output settings_block_t settings,
    output request_block_t request,
    output next_block_t next,
    input next_block_t running,
    input count_block_t count,
    output scope_block_t scope,
    input logic loads_scope,
    input scope_block_t loaded_scope,
    output rule_block_t rule,
    input logic loads_rule,
    input rule_block_t loaded_rule
);
  always_ff @(posedge clk) begin
    case (address)
      'h000: read <= card.id;
      'h004: read <= card.version;
      'h008: read <= card.rules;
      'h00c: read <= card.scopes;
      'h010: read <= card.fids;
      'h014: read <= card.tenants;
      'h018: read <= card.flows;
      'h01c: read <= card.lanes;
      'h020: read <= 32'(card.busy);
      'h024: read <= 32'(card.refused);
      'h028: read <= 32'(card.has_host);
      'h02c: read <= card.now;
      'h040: read <= traffic.inside_in;
      'h044: read <= traffic.outside_in;
      'h048: read <= traffic.host_in;
      'h04c: read <= traffic.inside_out;
      'h050: read <= traffic.outside_out;
      'h054: read <= traffic.host_out;
      'h058: read <= traffic.misfits;
      'h05c: read <= traffic.late_verdicts;
      'h060: read <= traffic.bad_messages;
      'h064: read <= traffic.lost_notes;
      'h080: read <= settings.scratch;
      'h084: read <= settings.secret[0+:32];
      'h088: read <= settings.secret[32+:32];
      'h08c: read <= settings.secret[64+:32];
      'h090: read <= settings.secret[96+:32];
      'h094: read <= settings.secret[128+:32];
      'h098: read <= settings.secret[160+:32];
      'h09c: read <= settings.secret[192+:32];
      'h0a0: read <= settings.secret[224+:32];
      'h0a4: read <= settings.secret[256+:32];
      'h0a8: read <= settings.secret[288+:32];
      'h0ac: read <= settings.secret[320+:32];
      'h0b0: read <= settings.secret[352+:32];
      'h0b4: read <= settings.secret[384+:32];
      'h0b8: read <= settings.secret[416+:32];
      'h0bc: read <= 32'(settings.deadline);
      'h0c0: read <= settings.grace;
      'h0c4: read <= settings.tcp_new;
      'h0c8: read <= settings.tcp_established;
      'h0cc: read <= settings.tcp_closed;
      'h0d0: read <= settings.other_new;
      'h0d4: read <= settings.other_established;
      'h0d8: read <= 32'(settings.verifies_checksums);
      'h0dc: read <= 32'(settings.steer_mask);
      'h0e0: read <= 32'(settings.longest_copy);
      'h0e4: read <= settings.tunnel_ports[0+:32];
      'h0e8: read <= settings.tunnel_ports[32+:32];
      'h0ec: read <= settings.tunnel_ports[64+:32];
      'h0f0: read <= settings.tunnel_ports[96+:32];
      'h0f4: read <= settings.tunnel_ports[128+:32];
      'h0f8: read <= settings.tunnel_ports[160+:32];
      'h0fc: read <= settings.tunnel_ports[192+:32];
      'h100: read <= settings.tunnel_ports[224+:32];
      'h104: read <= 32'(settings.stops_clock);
      'h108: read <= settings.clock;
      'h120: read <= 32'(request.command);
      'h124: read <= request.slot;
      'h128: read <= 32'(request.reads_running);
      'h12c: read <= 32'(request.outcome);
      'h140: read <= next.epoch[0+:32];
      'h144: read <= next.epoch[32+:32];
      'h148: read <= 32'(next.allows_link_control);
      'h14c: read <= 32'(next.allows_other_frames);
      'h150: read <= 32'(next.passes_unjudged);
      'h160: read <= running.epoch[0+:32];
      'h164: read <= running.epoch[32+:32];
      'h168: read <= 32'(running.allows_link_control);
      'h16c: read <= 32'(running.allows_other_frames);
      'h170: read <= 32'(running.passes_unjudged);
      'h180: read <= count.packets[0+:32];
      'h184: read <= count.packets[32+:32];
      'h188: read <= count.bytes[0+:32];
      'h18c: read <= count.bytes[32+:32];
      'h200: read <= 32'(scope.tenant);
      'h204: read <= scope.generation;
      'h208: read <= 32'(scope.vni);
      'h20c: read <= 32'(scope.vlan);
      'h210: read <= 32'(scope.ipv6);
      'h214: read <= scope.address[0+:32];
      'h218: read <= scope.address[32+:32];
      'h21c: read <= scope.address[64+:32];
      'h220: read <= scope.address[96+:32];
      'h224: read <= scope.address_mask[0+:32];
      'h228: read <= scope.address_mask[32+:32];
      'h22c: read <= scope.address_mask[64+:32];
      'h230: read <= scope.address_mask[96+:32];
      'h280: read <= 32'(rule.exists);
      'h284: read <= 32'(rule.its_priority);
      'h288: read <= 32'(rule.fid);
      'h28c: read <= 32'(rule.path);
      'h290: read <= 32'(rule.denies);
      'h294: read <= 32'(rule.strict);
      'h298: read <= 32'(rule.loose);
      'h29c: read <= 32'(rule.is_inline);
      'h2a0: read <= 32'(rule.fails_open);
      'h2a4: read <= 32'(rule.audit);
      'h2a8: read <= 32'(rule.openers);
      'h2ac: read <= 32'(rule.tenant);
      'h2b0: read <= 32'(rule.tenant_mask);
      'h2b4: read <= 32'(rule.vni);
      'h2b8: read <= 32'(rule.vni_mask);
      'h2bc: read <= 32'(rule.vlan);
      'h2c0: read <= 32'(rule.vlan_mask);
      'h2c4: read <= 32'(rule.protocol);
      'h2c8: read <= 32'(rule.protocol_mask);
      'h2cc: read <= 32'(rule.ipv6);
      'h2d0: read <= 32'(rule.ipv6_mask);
      'h2d4: read <= 32'(rule.has_ports);
      'h2d8: read <= 32'(rule.has_ports_mask);
      'h2dc: read <= rule.client[0+:32];
      'h2e0: read <= rule.client[32+:32];
      'h2e4: read <= rule.client[64+:32];
      'h2e8: read <= rule.client[96+:32];
      'h2ec: read <= rule.client_mask[0+:32];
      'h2f0: read <= rule.client_mask[32+:32];
      'h2f4: read <= rule.client_mask[64+:32];
      'h2f8: read <= rule.client_mask[96+:32];
      'h2fc: read <= rule.server[0+:32];
      'h300: read <= rule.server[32+:32];
      'h304: read <= rule.server[64+:32];
      'h308: read <= rule.server[96+:32];
      'h30c: read <= rule.server_mask[0+:32];
      'h310: read <= rule.server_mask[32+:32];
      'h314: read <= rule.server_mask[64+:32];
      'h318: read <= rule.server_mask[96+:32];
      'h31c: read <= 32'(rule.first_client_port);
      'h320: read <= 32'(rule.last_client_port);
      'h324: read <= 32'(rule.first_server_port);
      'h328: read <= 32'(rule.last_server_port);
      default: read <= 0;
    endcase
  end

  always_ff @(posedge clk) begin
    if (writes) begin
      case (address)
        'h080: settings.scratch <= written[31:0];
        'h084: settings.secret[0+:32] <= written[31:0];
        'h088: settings.secret[32+:32] <= written[31:0];
        'h08c: settings.secret[64+:32] <= written[31:0];
        'h090: settings.secret[96+:32] <= written[31:0];
        'h094: settings.secret[128+:32] <= written[31:0];
        'h098: settings.secret[160+:32] <= written[31:0];
        'h09c: settings.secret[192+:32] <= written[31:0];
        'h0a0: settings.secret[224+:32] <= written[31:0];
        'h0a4: settings.secret[256+:32] <= written[31:0];
        'h0a8: settings.secret[288+:32] <= written[31:0];
        'h0ac: settings.secret[320+:32] <= written[31:0];
        'h0b0: settings.secret[352+:32] <= written[31:0];
        'h0b4: settings.secret[384+:32] <= written[31:0];
        'h0b8: settings.secret[416+:32] <= written[31:0];
        'h0bc: settings.deadline <= written[19:0];
        'h0c0: settings.grace <= written[31:0];
        'h0c4: settings.tcp_new <= written[31:0];
        'h0c8: settings.tcp_established <= written[31:0];
        'h0cc: settings.tcp_closed <= written[31:0];
        'h0d0: settings.other_new <= written[31:0];
        'h0d4: settings.other_established <= written[31:0];
        'h0d8: settings.verifies_checksums <= written[0:0];
        'h0dc: settings.steer_mask <= written[7:0];
        'h0e0: settings.longest_copy <= written[13:0];
        'h0e4: settings.tunnel_ports[0+:32] <= written[31:0];
        'h0e8: settings.tunnel_ports[32+:32] <= written[31:0];
        'h0ec: settings.tunnel_ports[64+:32] <= written[31:0];
        'h0f0: settings.tunnel_ports[96+:32] <= written[31:0];
        'h0f4: settings.tunnel_ports[128+:32] <= written[31:0];
        'h0f8: settings.tunnel_ports[160+:32] <= written[31:0];
        'h0fc: settings.tunnel_ports[192+:32] <= written[31:0];
        'h100: settings.tunnel_ports[224+:32] <= written[31:0];
        'h104: settings.stops_clock <= written[0:0];
        'h108: settings.clock <= written[31:0];
        'h120: request.command <= written[7:0];
        'h124: request.slot <= written[31:0];
        'h128: request.reads_running <= written[0:0];
        'h12c: request.outcome <= written[4:0];
        'h140: next.epoch[0+:32] <= written[31:0];
        'h144: next.epoch[32+:32] <= written[31:0];
        'h148: next.allows_link_control <= written[0:0];
        'h14c: next.allows_other_frames <= written[0:0];
        'h150: next.passes_unjudged <= written[0:0];
        'h200: scope.tenant <= written[15:0];
        'h204: scope.generation <= written[31:0];
        'h208: scope.vni <= written[23:0];
        'h20c: scope.vlan <= written[11:0];
        'h210: scope.ipv6 <= written[0:0];
        'h214: scope.address[0+:32] <= written[31:0];
        'h218: scope.address[32+:32] <= written[31:0];
        'h21c: scope.address[64+:32] <= written[31:0];
        'h220: scope.address[96+:32] <= written[31:0];
        'h224: scope.address_mask[0+:32] <= written[31:0];
        'h228: scope.address_mask[32+:32] <= written[31:0];
        'h22c: scope.address_mask[64+:32] <= written[31:0];
        'h230: scope.address_mask[96+:32] <= written[31:0];
        'h280: rule.exists <= written[0:0];
        'h284: rule.its_priority <= written[30:0];
        'h288: rule.fid <= written[19:0];
        'h28c: rule.path <= written[7:0];
        'h290: rule.denies <= written[0:0];
        'h294: rule.strict <= written[0:0];
        'h298: rule.loose <= written[0:0];
        'h29c: rule.is_inline <= written[0:0];
        'h2a0: rule.fails_open <= written[0:0];
        'h2a4: rule.audit <= written[0:0];
        'h2a8: rule.openers <= written[1:0];
        'h2ac: rule.tenant <= written[15:0];
        'h2b0: rule.tenant_mask <= written[15:0];
        'h2b4: rule.vni <= written[23:0];
        'h2b8: rule.vni_mask <= written[23:0];
        'h2bc: rule.vlan <= written[11:0];
        'h2c0: rule.vlan_mask <= written[11:0];
        'h2c4: rule.protocol <= written[7:0];
        'h2c8: rule.protocol_mask <= written[7:0];
        'h2cc: rule.ipv6 <= written[0:0];
        'h2d0: rule.ipv6_mask <= written[0:0];
        'h2d4: rule.has_ports <= written[0:0];
        'h2d8: rule.has_ports_mask <= written[0:0];
        'h2dc: rule.client[0+:32] <= written[31:0];
        'h2e0: rule.client[32+:32] <= written[31:0];
        'h2e4: rule.client[64+:32] <= written[31:0];
        'h2e8: rule.client[96+:32] <= written[31:0];
        'h2ec: rule.client_mask[0+:32] <= written[31:0];
        'h2f0: rule.client_mask[32+:32] <= written[31:0];
        'h2f4: rule.client_mask[64+:32] <= written[31:0];
        'h2f8: rule.client_mask[96+:32] <= written[31:0];
        'h2fc: rule.server[0+:32] <= written[31:0];
        'h300: rule.server[32+:32] <= written[31:0];
        'h304: rule.server[64+:32] <= written[31:0];
        'h308: rule.server[96+:32] <= written[31:0];
        'h30c: rule.server_mask[0+:32] <= written[31:0];
        'h310: rule.server_mask[32+:32] <= written[31:0];
        'h314: rule.server_mask[64+:32] <= written[31:0];
        'h318: rule.server_mask[96+:32] <= written[31:0];
        'h31c: rule.first_client_port <= written[15:0];
        'h320: rule.last_client_port <= written[15:0];
        'h324: rule.first_server_port <= written[15:0];
        'h328: rule.last_server_port <= written[15:0];
        default: ;
      endcase
    end
    if (loads_scope) scope <= loaded_scope;
    if (loads_rule) rule <= loaded_rule;
    if (rst) {settings, request, next, scope, rule} <= '0;
  end
endmodule
