// Keeps the BYTES bytes from the even offset `at` on, as their beats go by. It takes a cycle.
module pass_pick
  import pass_parsing::*;
#(
    parameter int BYTES = 2
) (
    input  logic               clk,
    input  parcel_t            s_parcel,
    // verilator lint_off UNUSEDSIGNAL
    input  offset_t            at,
    // verilator lint_on UNUSEDSIGNAL
    output parcel_t            m_parcel,
    output logic [8*BYTES-1:0] m_bytes    // first byte highest
);
  if (BYTES < 2 || BYTES > 64 || BYTES % 2 != 0) begin : g_refuse
    $error("pass_pick: BYTES must be even, and from 2 to 64");
  end

  logic [511:0] turned;
  always_comb begin
    turned = s_parcel.slice.data;
    for (int i = 5; i > 0; i--) if (at[i]) turned = turned << (8 << i) | turned >> (512 - (8 << i));
  end

  wire is_first = s_parcel.slice.valid && s_parcel.slice.index == 8'(at[7:6]);
  wire is_second = s_parcel.slice.valid && s_parcel.slice.index == 8'(at[7:6]) + 8'd1;
  wire [31:0] lies_in_first = 32'hffff_ffff >> at[5:1];

  always_ff @(posedge clk) begin
    m_parcel <= s_parcel;
    for (int i = 0; i < BYTES / 2; i++) begin
      if (lies_in_first[i] ? is_first : is_second) begin
        m_bytes[8*BYTES-1-16*i-:16] <= turned[511-16*i-:16];
      end
    end
  end
endmodule
