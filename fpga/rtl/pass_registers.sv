// Generated from protocol/registers.toml by `make generate`. Do not edit.

// verilator lint_off UNUSEDPARAM
package pass_registers;
  localparam int OPENNIC_BASE = 'h100000;  // Of the plugin within BAR2
  localparam int OPENNIC_MAGIC = 'h50415353;  // In `id`
  localparam int OPENNIC_VERSION = 'h1;  // In `version`. It rises when a register moves or changes its meaning
  localparam int OPENNIC_TUNNEL_PORTS = 'h8;  // Words in `tunnel_ports`
  localparam int OPENNIC_TUNNEL_EXISTS = 'h40000;  // In such a word, above the port's number
  localparam int OPENNIC_TUNNEL_IS_VXLAN = 'h20000;  // Without it, the host gets the frame. VXLAN wins over any other
  localparam int OPENNIC_TUNNEL_EITHER_END = 'h10000;  // Without it, only the destination port counts
  localparam int OPENNIC_LONGEST_DEADLINE = 'h7a120;  // In milliseconds
  localparam int OPENNIC_LONGEST_FRAME = 'h2580;  // In bytes, on a port
  localparam int OPENNIC_ANY_OUTCOME = 'h1f;  // The `outcome` that stands for the sum of all
  localparam int OPENNIC_SHELL_INSIDE_DROPS = 'hb030;  // In BAR2: the shell's count of the inside port's frames that had a wrong FCS, or found its buffer full before their last beat
  localparam int OPENNIC_SHELL_OUTSIDE_DROPS = 'hf030;  // The same for the outside port

  typedef logic [9:0] register_t;
  localparam register_t COMMAND_REGISTER = 'h120;

  localparam logic [7:0] COMMAND_RESET = 8'd1;
  localparam logic [7:0] COMMAND_WRITE_RULE = 8'd2;
  localparam logic [7:0] COMMAND_WRITE_SCOPE = 8'd3;
  localparam logic [7:0] COMMAND_READ_RULE = 8'd4;
  localparam logic [7:0] COMMAND_READ_SCOPE = 8'd5;
  localparam logic [7:0] COMMAND_FLIP = 8'd6;
  localparam logic [7:0] COMMAND_READ_OUTCOME = 8'd7;
  localparam logic [7:0] COMMAND_READ_UNMATCHED = 8'd8;

  typedef struct packed {
    logic [31:0] id;
    logic [31:0] version;
    logic [31:0] rules;
    logic [31:0] scopes;
    logic [31:0] fids;
    logic [31:0] tenants;
    logic [31:0] flows;
    logic [31:0] lanes;
    logic busy;
    logic refused;
    logic has_host;
    logic [31:0] now;
  } card_block_t;

  typedef struct packed {
    logic [31:0] inside_in;
    logic [31:0] outside_in;
    logic [31:0] host_in;
    logic [31:0] inside_out;
    logic [31:0] outside_out;
    logic [31:0] host_out;
    logic [31:0] misfits;
    logic [31:0] late_verdicts;
    logic [31:0] bad_messages;
    logic [31:0] lost_notes;
  } traffic_block_t;

  typedef struct packed {
    logic [31:0] scratch;
    logic [447:0] secret;
    logic [19:0] deadline;
    logic [31:0] grace;
    logic [31:0] tcp_new;
    logic [31:0] tcp_established;
    logic [31:0] tcp_closed;
    logic [31:0] other_new;
    logic [31:0] other_established;
    logic verifies_checksums;
    logic [7:0] steer_mask;
    logic [13:0] longest_copy;
    logic [255:0] tunnel_ports;
    logic stops_clock;
    logic [31:0] clock;
  } settings_block_t;

  typedef struct packed {
    logic [7:0] command;
    logic [31:0] slot;
    logic reads_running;
    logic [4:0] outcome;
  } request_block_t;

  typedef struct packed {
    logic [63:0] epoch;
    logic allows_link_control;
    logic allows_other_frames;
    logic passes_unjudged;
  } next_block_t;

  typedef struct packed {
    logic [63:0] packets;
    logic [63:0] bytes;
  } count_block_t;

  typedef struct packed {
    logic [15:0] tenant;
    logic [31:0] generation;
    logic [23:0] vni;
    logic [11:0] vlan;
    logic ipv6;
    logic [127:0] address;
    logic [127:0] address_mask;
  } scope_block_t;

  typedef struct packed {
    logic exists;
    logic [30:0] its_priority;
    logic [19:0] fid;
    logic [7:0] path;
    logic denies;
    logic strict;
    logic loose;
    logic is_inline;
    logic fails_open;
    logic audit;
    logic [1:0] openers;
    logic [15:0] tenant;
    logic [15:0] tenant_mask;
    logic [23:0] vni;
    logic [23:0] vni_mask;
    logic [11:0] vlan;
    logic [11:0] vlan_mask;
    logic [7:0] protocol;
    logic [7:0] protocol_mask;
    logic ipv6;
    logic ipv6_mask;
    logic has_ports;
    logic has_ports_mask;
    logic [127:0] client;
    logic [127:0] client_mask;
    logic [127:0] server;
    logic [127:0] server_mask;
    logic [15:0] first_client_port;
    logic [15:0] last_client_port;
    logic [15:0] first_server_port;
    logic [15:0] last_server_port;
  } rule_block_t;
endpackage
// verilator lint_on UNUSEDPARAM
