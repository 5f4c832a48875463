// Gives a layer a cycle its epoch, its tenant, and its best entry for each choice of client.
//
//   banks > scopes > tenant > entries > queue
//
// Nothing between banks and queue ever stalls. After reset it is not ready until both banks are empty.
module pass_classify
  import pass_judging::*;
  import pass_matching::*;
#(
    parameter int ENTRIES = 1024,
    parameter int SCOPES  = 256
) (
    input  logic                           clk,
    input  logic                           rst,
    // A layer that is offered stays until it is taken.
    input  logic                           s_layer_valid,
    output logic                           s_layer_ready,
    input  layer_t                         s_layer,
    output logic                           m_layer_valid,
    input  logic                           m_layer_ready,
    output layer_t                         m_layer,
    // A command waits until the one before it is done and the idle bank has drained. Writes go to that
    // bank, and after a FLIP it holds what ran before.
    input  logic                           s_command_valid,
    output logic                           s_command_ready,
    input  command_t                       s_command,
    input  logic     [$clog2(ENTRIES)-1:0] s_rule_slot,
    input  rule_t                          s_rule,
    input  logic     [ $clog2(SCOPES)-1:0] s_scope_slot,
    input  scope_t                         s_scope,
    input  logic                           s_reads_running,        // and not the idle bank
    input  logic     [               15:0] s_epoch,                // this and the next come with a FLIP
    input  logic                           s_denies_link_control,  // here: neighbour discovery
    // The answer to a read, for one cycle.
    output logic                           m_rule_valid,
    output rule_t                          m_rule,
    output logic                           m_scope_valid,
    output scope_t                         m_scope,
    output logic     [               15:0] epoch,
    // No layer of an earlier epoch is in this stage, or still to come.
    output logic                           is_drained
);
  localparam int TO_OWNER = search_latency(SCOPES), TO_ENTRIES = search_latency(ENTRIES);
  localparam int TO_QUEUE = TO_OWNER + 1 + TO_ENTRIES, QUEUE = 2 ** $clog2(TO_QUEUE + 4);

  logic [1:0] is_swept, is_idle;
  logic bank, has_room;
  assign s_command_ready = &is_idle && is_drained;
  wire obeys = s_command_valid && s_command_ready;
  wire s_bank = bank ^ !(s_reads_running && s_command inside {READ_RULE, READ_SCOPE});

  // A quote has the tenant of the error behind it, so it waits for that and borrows its address.
  layer_t layer_reg;
  logic has_layer_reg;
  wire is_quote = layer_reg.role == ROLE_QUOTE;
  wire starts = has_layer_reg && has_room && (!is_quote || s_layer_valid);
  wire [127:0] address = is_quote ? s_layer.key.inside_address : layer_reg.key.inside_address;
  assign s_layer_ready = &is_swept && (!has_layer_reg || starts);
  always_ff @(posedge clk) begin
    if (s_layer_ready) {has_layer_reg, layer_reg} <= {s_layer_valid, s_layer};
    if (rst) has_layer_reg <= 0;
  end

  logic its_bank, its_denies_link_control, leaving_bank;
  logic [15:0] its_epoch;
  pass_banks #(.UNDER_WAY(QUEUE + 1)) banks (
      .*,
      .flips(obeys && s_command == FLIP),
      .is_last(layer_reg.is_last),
      .leaves(m_layer_valid && m_layer_ready)
  );

  owner_t owner;
  logic is_scoped;
  pass_scopes #(.SCOPES(SCOPES)) scopes (
      .*,
      .is_swept(is_swept[0]),
      .is_idle(is_idle[0]),
      .s_write(obeys && s_command == WRITE_SCOPE),
      .s_read(obeys && s_command == READ_SCOPE),
      .s_slot(s_scope_slot),
      .s_word(s_scope),
      .m_valid(m_scope_valid),
      .m_word(m_scope),
      .s_query({its_bank, layer_reg.key.vni, layer_reg.key.outer_vlan, layer_reg.key.ipv6, address}),
      .m_owner(owner),
      .m_is_scoped(is_scoped)
  );

  // Layers wait beside each search. Only their valid bits have a reset.
  logic [TO_OWNER:1] scoping_reg;
  logic [TO_ENTRIES:1] searching_reg;
  layer_t started, scoped, owned, searched, classified;
  logic is_owned, was_local, denies_link_control, owned_bank, searched_bank;
  always_ff @(posedge clk) begin
    scoping_reg <= rst ? 0 : {scoping_reg[TO_OWNER-1:1], starts};
    searching_reg <= rst ? 0 : {searching_reg[TO_ENTRIES-1:1], is_owned};
  end
  always_comb begin
    started = layer_reg;
    started.epoch = its_epoch;
  end
  pass_delay #(.WIDTH($bits(layer_t) + 2), .CYCLES(TO_OWNER)) beside_scopes (
      .clk,
      .in({started, is_local(layer_reg.key.ipv6, address), its_denies_link_control}),
      .out({scoped, was_local, denies_link_control})
  );
  pass_delay #(.CYCLES(TO_OWNER + 1)) bank_beside_scopes (.clk, .in(its_bank), .out(owned_bank));

  pass_tenant tenant (
      .*,
      .s_valid(scoping_reg[TO_OWNER]),
      .s_layer(scoped),
      .s_owner(owner),
      .s_is_scoped(is_scoped),
      .s_is_local(was_local),
      .s_denies_link_control(denies_link_control),
      .m_valid(is_owned),
      .m_layer(owned)
  );

  entry_t [1:0] found;
  pass_entries #(.ENTRIES(ENTRIES)) entries (
      .*,
      .is_swept(is_swept[1]),
      .is_idle(is_idle[1]),
      .s_write(obeys && s_command == WRITE_RULE),
      .s_read(obeys && s_command == READ_RULE),
      .s_slot(s_rule_slot),
      .s_word(s_rule),
      .m_valid(m_rule_valid),
      .m_word(m_rule),
      .s_query(query_of(owned_bank, owned.tenant, owned.key)),
      .m_entries(found)
  );
  pass_delay #(.WIDTH($bits(layer_t) + 1), .CYCLES(TO_ENTRIES)) beside_entries (
      .clk,
      .in({owned, owned_bank}),
      .out({searched, searched_bank})
  );
  always_comb begin
    classified = searched;
    classified.entries = needs_search(searched.role) ? found : '0;
  end

  // verilator lint_off PINCONNECTEMPTY
  pass_fifo #(.WIDTH($bits(layer_t) + 1), .DEPTH(QUEUE), .SPARE(TO_QUEUE + 1)) queue (
      .*,
      .s_valid(searching_reg[TO_ENTRIES]),
      .s_ready(),
      .s_spare(has_room),
      .s_data({classified, searched_bank}),
      .m_valid(m_layer_valid),
      .m_ready(m_layer_ready),
      .m_data({m_layer, leaving_bank})
  );
  // verilator lint_on PINCONNECTEMPTY
endmodule
