// Toeplitz hashes of a turn's key, in one cycle. Without the secret, nobody can choose keys that
// collide.
module pass_hash
  import pass_judging::*;
(
    input  logic         clk,
    input  logic [447:0] secret,
    input  turn_t        s_turn,
    output turn_t        m_turn,
    output logic [ 69:0] m_buckets  // the bits that pick the key's slots
);
  localparam int KEY_BITS = $bits(key_t);

  // A claim names its pinhole itself. A flow can only come through one that lets its sender in.
  key_t key, pinhole;
  assign key = s_turn.layer.key;
  assign pinhole = s_turn.kind == TURN_CLAIM ? key : pinhole_of(key, s_turn.layer.from_outside);

  turn_t turn_next;
  logic [101:0] mixed;
  always_comb begin
    turn_next = s_turn;
    for (int at = 0; at < 102; at++) mixed[at] = ^(key & secret[at+:KEY_BITS]);
    for (int at = 0; at < 16; at++) turn_next.pinhole_hash[at] = ^(pinhole & secret[at+:KEY_BITS]);
    turn_next.flow_hash = mixed[101:70];
  end

  always_ff @(posedge clk) {m_turn, m_buckets} <= {turn_next, mixed[69:0]};
endmodule
