// Keeps both banks of a table as the host wrote them, and has a slot's group encoded anew after a write.
//
// Traffic has the read ports of the search memories, so their words cannot be patched. They are made
// from all mates instead: a write takes 276 cycles, whatever the table's size. Reset empties both banks.
module pass_slots
  import pass_matching::*;
#(
    parameter int WIDTH = 32,
    parameter int SLOTS = 32
) (
    input  logic                      clk,
    input  logic                      rst,
    output logic                      is_swept,
    // At most one of `s_write` and `s_read`, and only while it is idle.
    output logic                      is_idle,
    input  logic                      s_write,
    input  logic                      s_read,
    input  logic                      s_bank,
    input  logic  [$clog2(SLOTS)-1:0] s_slot,
    input  logic  [        WIDTH-1:0] s_word,
    output logic                      m_valid,
    output logic  [        WIDTH-1:0] m_word,
    // For the encoder, and a cycle later the group that is to store its words.
    output logic  [        WIDTH-1:0] mates   [GROUP],
    output logic                      encodes,
    output step_t                     step,
    output logic  [  SLOTS/GROUP-1:0] writes
);
  localparam int BITS = $clog2(SLOTS), MATE_BITS = $clog2(GROUP), READ = 2;
  if (SLOTS < 2 * GROUP || SLOTS != 2 ** BITS) begin : g_refuse
    $error("pass_slots: a table's size must be a power of two from 32");
  end

  enum logic [2:0] {SWEEPING, IDLE, READING, STORING, GATHERING, ENCODING} state_reg;
  logic bank_reg;
  logic [BITS-1:0] slot_reg;
  logic [WIDTH-1:0] word_reg;
  logic [7:0] count_reg;

  wire [BITS-MATE_BITS-1:0] group = slot_reg[BITS-1:MATE_BITS];
  assign {is_swept, is_idle} = {state_reg != SWEEPING, state_reg == IDLE};
  assign m_valid = state_reg == READING && count_reg == 8'(READ);
  assign encodes = state_reg == SWEEPING || state_reg == ENCODING;
  assign step = {bank_reg, count_reg};

  pass_ram #(.WIDTH(WIDTH), .DEPTH(2 * SLOTS), .LATENCY(READ)) written (
      .clk,
      .write(state_reg == SWEEPING || state_reg == STORING),
      .write_address({bank_reg, slot_reg}),
      .write_data(word_reg),
      .read_address({bank_reg, group, state_reg == READING ? slot_reg[MATE_BITS-1:0] : count_reg[MATE_BITS-1:0]}),
      .read_data(m_word)
  );

  always_ff @(posedge clk) begin
    count_reg <= count_reg + 1;
    case (state_reg)
      SWEEPING: begin
        {bank_reg, slot_reg} <= {bank_reg, slot_reg} + 1'b1;
        if (&{bank_reg, slot_reg}) state_reg <= IDLE;
      end
      IDLE: begin
        {bank_reg, slot_reg, word_reg, count_reg} <= {s_bank, s_slot, s_word, 8'd0};
        if (s_read) state_reg <= READING;
        if (s_write) state_reg <= STORING;
      end
      READING: if (m_valid) state_reg <= IDLE;
      STORING: {state_reg, count_reg} <= {GATHERING, 8'd0};
      GATHERING: if (count_reg == 8'(READ + GROUP - 1)) {state_reg, count_reg} <= {ENCODING, 8'd0};
      default: if (&count_reg) state_reg <= IDLE;
    endcase
    if (rst) begin
      state_reg <= SWEEPING;
      {bank_reg, slot_reg, word_reg} <= '0;
    end
  end

  // One step with empty mates is enough to empty a group, since which mates exist depends on no stride.
  for (genvar i = 0; i < GROUP; i++) begin : g_mate
    always_ff @(posedge clk) begin
      if (rst) mates[i] <= '0;
      else if (state_reg == GATHERING && count_reg == 8'(READ + i)) mates[i] <= m_word;
    end
  end
  always_ff @(posedge clk) writes <= (SLOTS / GROUP)'(encodes) << group;
endmodule
