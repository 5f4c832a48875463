// Decides whose turn it is at the flow table. The layers of a frame have theirs with no other in
// between and at one time, and a tunnel's outer layer gets a second one after them.
module pass_issue
  import pass_judging::*;
#(
    // A request of the host takes a free cycle, and waits for one no longer than this.
    parameter int PATIENCE = 15
) (
    input  logic        clk,
    input  logic        rst,
    input  logic [31:0] now,
    input  logic        has_host,
    input  logic        in_grace,
    input  logic        is_swept,
    input  logic        has_room,         // for one more ruling
    input  logic        s_layer_valid,
    output logic        s_layer_ready,
    input  layer_t      s_layer,
    input  logic        s_request_valid,
    output logic        s_request_ready,
    input  turn_kind_t  s_request_kind,
    input  key_t        s_request_key,
    input  request_t    s_request,
    output turn_t       m_turn
);
  if (PATIENCE < 1 || PATIENCE > 255) begin : g_refuse
    $error("pass_issue: PATIENCE must be from 1 to 255");
  end

  layer_t layer_reg, outer_reg;
  logic has_layer_reg, in_frame_reg, in_tunnel_reg, commits_reg, is_overdue_reg;
  logic [7:0] waited_reg;
  time_t now_reg;

  // A tunnel waits for its inner layer, so that the directory still knows the outer one's slot.
  wire may_start = has_layer_reg && has_room && (layer_reg.is_last || s_layer_valid);
  wire is_between = is_swept && !in_frame_reg && !commits_reg;
  assign s_request_ready = is_between && (!may_start || is_overdue_reg);
  wire asks = s_request_valid && s_request_ready;
  wire starts = is_between && may_start && !asks;
  wire judges = starts || in_frame_reg && has_layer_reg;
  assign s_layer_ready = !has_layer_reg || judges;

  always_ff @(posedge clk) begin
    if (s_layer_ready) {has_layer_reg, layer_reg} <= {s_layer_valid, s_layer};
    if (judges) in_frame_reg <= !layer_reg.is_last;
    if (starts) in_tunnel_reg <= !layer_reg.is_last && layer_reg.role != ROLE_QUOTE;
    if (is_between) outer_reg <= layer_reg;
    commits_reg <= judges && in_frame_reg && in_tunnel_reg && layer_reg.is_last;
    if (asks || !s_request_valid) {is_overdue_reg, waited_reg} <= '0;
    else if (waited_reg == 8'(PATIENCE - 1)) is_overdue_reg <= 1;
    else waited_reg <= waited_reg + 1;

    now_reg[31:0] <= now;
    if (now_reg[31] && !now[31]) now_reg[43:32] <= now_reg[43:32] + 1;

    if (rst) begin
      {has_layer_reg, in_frame_reg, commits_reg, is_overdue_reg, waited_reg} <= '0;
      // From one, so that a timeout can be subtracted, and a swept slot lies in the past.
      now_reg[43:32] <= 1;
    end
  end

  turn_t turn_next;
  always_comb begin
    turn_next = '0;
    turn_next.layer = commits_reg ? outer_reg : layer_reg;
    turn_next.request = s_request;
    turn_next.starts_frame = starts;
    {turn_next.now, turn_next.has_host, turn_next.in_grace} =
        is_between ? {now_reg, has_host, in_grace} : {m_turn.now, m_turn.has_host, m_turn.in_grace};
    if (judges) turn_next.kind = TURN_LAYER;
    if (commits_reg) turn_next.kind = TURN_COMMIT;
    if (asks) begin
      turn_next.kind = s_request_kind;
      turn_next.layer.key = s_request_key;
      turn_next.layer.from_outside = 0;
    end
    if (rst) turn_next.kind = TURN_NONE;
  end

  always_ff @(posedge clk) m_turn <= turn_next;
endmodule
