// Carries out the host's commands, one at a time. Power-on is a RESET.
module pass_commands
  import pass_matching::*;
  import pass_registers::*;
#(
    parameter int ENTRIES = 1024,
    parameter int SCOPES = 256,
    parameter int FIDS = 2048,
    parameter int TENANTS = 16384
) (
    input  logic           clk,
    input  logic           rst,
    // `request` stands still from the cycle after `starts` for as long as it is busy.
    input  logic           starts,
    // verilator lint_off UNUSEDSIGNAL
    input  request_block_t request,
    // verilator lint_on UNUSEDSIGNAL
    input  next_block_t    next,
    output logic           is_busy,
    output logic           has_refused,
    output next_block_t    running,
    // RESET.
    output logic           is_open,          // the gates
    input  logic           is_sending,
    output logic           clears,
    input  logic           is_ready,
    // The classifier's commands.
    output logic           m_valid,
    input  logic           m_ready,
    output command_t       m_command,
    input  logic           is_drained,
    // The counters'.
    output logic           reads_outcome,
    output logic           reads_unmatched,
    input  logic           is_read
);
  enum logic [3:0] {
    IDLE, CHECKING, CHOOSING, CLOSING, CLEARING, SWEEPING, ASKING, WAITING, COUNTING
  } state_reg;
  logic is_valid_reg;
  // Lets what was told settle, before its answer is believed.
  logic [5:0] pause_reg;

  always_ff @(posedge clk) begin
    case (request.command)
      COMMAND_RESET, COMMAND_FLIP: is_valid_reg <= 1;
      COMMAND_WRITE_RULE, COMMAND_READ_RULE: is_valid_reg <= request.slot < ENTRIES;
      COMMAND_WRITE_SCOPE, COMMAND_READ_SCOPE: is_valid_reg <= request.slot < SCOPES;
      COMMAND_READ_OUTCOME: is_valid_reg <= request.slot < FIDS;
      COMMAND_READ_UNMATCHED: is_valid_reg <= request.slot < TENANTS;
      default: is_valid_reg <= 0;
    endcase
    case (request.command)
      COMMAND_WRITE_RULE: m_command <= WRITE_RULE;
      COMMAND_WRITE_SCOPE: m_command <= WRITE_SCOPE;
      COMMAND_READ_RULE: m_command <= READ_RULE;
      COMMAND_READ_SCOPE: m_command <= READ_SCOPE;
      default: m_command <= FLIP;
    endcase
  end

  assign {is_busy, m_valid} = {state_reg != IDLE, state_reg == ASKING};
  wire has_paused = &pause_reg;

  always_ff @(posedge clk) begin
    {reads_outcome, reads_unmatched} <= '0;
    if (!has_paused) pause_reg <= pause_reg + 1'b1;
    case (state_reg)
      IDLE: if (starts) state_reg <= CHECKING;
      CHECKING: state_reg <= CHOOSING;
      CHOOSING: begin
        has_refused <= !is_valid_reg;
        if (!is_valid_reg) state_reg <= IDLE;
        else if (request.command == COMMAND_RESET) {state_reg, is_open} <= {CLOSING, 1'b0};
        else if (request.command == COMMAND_READ_OUTCOME) {state_reg, reads_outcome} <= {COUNTING, 1'b1};
        else if (request.command == COMMAND_READ_UNMATCHED) {state_reg, reads_unmatched} <= {COUNTING, 1'b1};
        else state_reg <= ASKING;
      end
      CLOSING: if (!is_sending) {state_reg, clears, pause_reg} <= {CLEARING, 1'b1, 6'd0};
      CLEARING: begin
        running <= '0;
        if (has_paused) {state_reg, clears, pause_reg} <= {SWEEPING, 1'b0, 6'd0};
      end
      SWEEPING: if (has_paused && is_ready) {state_reg, is_open} <= {IDLE, 1'b1};
      ASKING: begin
        if (m_ready) state_reg <= WAITING;
        if (m_ready && m_command == FLIP) running <= next;
      end
      WAITING: if (m_ready && is_drained) state_reg <= IDLE;
      default: if (is_read) state_reg <= IDLE;
    endcase
    if (rst) {state_reg, clears, is_open, has_refused, pause_reg} <= {CLEARING, 1'b1, 8'd0};
  end
endmodule
