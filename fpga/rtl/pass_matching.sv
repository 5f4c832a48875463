// The scopes and entries that the host writes, and the forms in which they are searched.

// verilator lint_off UNUSEDPARAM
package pass_matching;
  import pass_judging::*;

  // Slots that share their memories, and so are encoded and written together.
  localparam int GROUP = 16;
  typedef logic [GROUP-1:0] mates_t;

  // Wide words go into block RAM, by strides of 8 bits. Narrow ones would leave that half empty, and
  // go into LUTs.
  localparam int LONG_STRIDE = 8, SHORT_STRIDE = 4;

  // Cycles: for a key to reach all groups, for its strides to be read, and for a group to answer.
  localparam int SPREAD = 2, STRIDES_LATENCY = 3, GROUP_LATENCY = STRIDES_LATENCY + 2;

  // A round of the tournament takes a cycle.
  function automatic int search_latency(int slots);
    return SPREAD + GROUP_LATENCY + $clog2(slots / GROUP);
  endfunction

  typedef enum logic [2:0] {
    WRITE_RULE,
    WRITE_SCOPE,
    READ_RULE,
    READ_SCOPE,
    FLIP
  } command_t;

  // IPv4 has the lowest 32 bits. Bits outside a mask are ignored, here and below.
  typedef struct packed {logic [127:0] address, mask;} prefix_t;
  typedef struct packed {logic [15:0] first, last;} range_t;

  // What does not depend on which end is the client.
  typedef struct packed {
    logic [15:0] tenant;
    logic [23:0] vni;
    logic [11:0] vlan;
    logic [7:0] protocol;
    logic ipv6, has_ports;
  } common_t;

  // An entry with its match. A slot is empty if its entry does not exist.
  typedef struct packed {
    entry_t entry;
    logic [1:0] openers;  // the client may be the inside end (0), the outside end (1)
    common_t common, common_mask;
    prefix_t client, server;
    range_t client_ports, server_ports;
  } rule_t;

  typedef struct packed {
    logic [15:0] tenant;
    logic [31:0] generation;
  } owner_t;

  typedef struct packed {
    logic [23:0] vni;
    logic [11:0] vlan;
  } network_t;

  // A slot is empty if its tenant is zero. A VNI or a tag of zero is not named.
  typedef struct packed {
    owner_t owner;
    network_t network;
    logic ipv6;
    prefix_t prefix;
  } scope_t;

  // A write passes through the 256 values of a stride, and stores each one's words.
  typedef struct packed {
    logic bank;
    logic [7:0] value;
  } step_t;

  // One bit for each mate, as in pass_ranges.
  typedef struct packed {mates_t from_first, to_last;} bounds_t;
  typedef struct packed {bounds_t [1:0] high, low;} range_words_t;

  // A step's words for a group of entries. Pairs are for the client (0) and the server (1).
  localparam int COMMON_STRIDES = ($bits(common_t) + SHORT_STRIDE - 1) / SHORT_STRIDE;
  typedef struct packed {
    step_t step;
    mates_t [COMMON_STRIDES-1:0] common;
    mates_t [128/LONG_STRIDE-1:0][1:0] addresses;
    range_words_t ports;
    mates_t [1:0] openers;
    mates_t [GROUP-1:0] ahead;  // of each mate, those that win against it
    entry_t entry;  // of the mate that the value's lowest bits name
  } rule_words_t;

  typedef struct packed {
    logic bank;
    common_t common;
    logic [1:0][127:0] addresses;  // inside (0) and outside (1)
    logic [1:0][15:0] ports;
  } rule_query_t;

  // The same for a group of scopes. A place is a family and an address.
  localparam int PLACE_BITS = 129, PLACE_STRIDES = (PLACE_BITS + SHORT_STRIDE - 1) / SHORT_STRIDE;
  typedef struct packed {
    step_t step;
    mates_t [$bits(network_t)/SHORT_STRIDE-1:0] network;
    mates_t [PLACE_STRIDES-1:0] place;
    mates_t [2:0] ranks;  // those that name a VNI (0), a tag (1), and neither (2)
    owner_t owner;
  } scope_words_t;

  typedef struct packed {
    logic bank;
    network_t network;
    logic [PLACE_BITS-1:0] place;
  } scope_query_t;

  // The lowest rank that applies to a segment decides, even if none of its scopes holds the address.
  localparam logic [1:0] NO_RANK = 3;
  typedef struct packed {
    logic [1:0] rank;
    logic misses;
    owner_t owner;
  } holder_t;

  function automatic logic needs_search(role_t role);
    return role != ROLE_RULED && role != ROLE_UNJUDGED;
  endfunction

  // What a host sends from before it has an address, or to its neighbours only.
  function automatic logic is_local(logic ipv6, logic [127:0] address);
    return address == 0 || (ipv6 ? address[127:118] == 10'h3fa : address[31:16] == 16'ha9fe);
  endfunction

  // verilator lint_off UNUSEDSIGNAL
  function automatic rule_query_t query_of(logic bank, logic [15:0] tenant, key_t key);
    common_t common = {tenant, key.vni, key.outer_vlan, key.protocol, key.ipv6, has_ports(key.protocol)};
    return {bank, common, key.outside_address, key.inside_address, key.outside_port, key.inside_port};
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  function automatic logic [$clog2(GROUP)-1:0] first_of(mates_t mates);
    first_of = 0;
    for (int i = GROUP - 1; i >= 0; i--) if (mates[i]) first_of = $clog2(GROUP)'(i);
  endfunction
endpackage
// verilator lint_on UNUSEDPARAM
