// What the parts of the reorder stage and of the link hand to each other.
package pass_frames;
  import pass_contract::*;

  // `data` has its first byte lowest, as on AXI-Stream. `length` is the whole frame's, in bytes.
  typedef struct packed {
    logic [511:0] data;
    logic last;
    logic [13:0] length;
  } beat_t;

  typedef struct packed {
    beat_t beat;
    logic  to_outside;
  } outgoing_t;

  // What the reorder stage has to know of a frame beside its metadata.
  typedef struct packed {
    logic is_too_long; // For the link
    logic has_entry;   // Its fid means something
    logic fails_open;  // By its entry, under `audit`, or by the device if it is unclassified
    logic audit;       // Its entry is under `audit`, so it condemns no flow
    logic unordered;   // It waits for no other frame, unless it needs the host
  } terms_t;

  // What is kept with a held frame.
  typedef struct packed {
    logic [31:0] flow;
    logic [19:0] fid;
    logic has_entry;
    logic fails_open;
    logic can_condemn;
    logic needs_note;  // The judge is to hear if it passes unseen
  } label_t;

  // One event for the counters. `outcome` is one of the contract's.
  typedef struct packed {
    logic valid;
    logic has_entry;
    logic [19:0] fid;
    logic [7:0] outcome;
    logic [13:0] bytes;
  } count_t;

  // A frame that has matched no entry.
  typedef struct packed {
    logic valid;
    logic [15:0] tenant;
    logic [13:0] bytes;
  } unmatched_t;

  // All that is counted in one cycle.
  typedef struct packed {
    count_t arrival, audit, departure;
    unmatched_t unmatched;
    logic misfit, late_verdict, bad_message, note_lost;
  } counts_t;

  // What has become of a frame that waited. The first four fit the two bits that are stored.
  typedef enum logic [2:0] {
    UNSETTLED,
    PASSED,
    DROPPED,
    CONDEMNED,  // Dropped, with the frames of its flow that are behind it
    EXPIRED,
    STRAY       // A verdict for a lane that does not exist
  } settlement_t;

  // The contract's structs have their first byte highest. This turns either order into the other.
  function automatic logic [511:0] swap_bytes(logic [511:0] bytes);
    for (int i = 0; i < 64; i++) swap_bytes[8*i+:8] = bytes[8*(63-i)+:8];
  endfunction

  // The verdicts that would fit where a batch has its header.
  // verilator lint_off UNUSEDPARAM
  localparam int HEADER_SLOTS = BATCH_SIZE / VERDICT_SIZE;
  // verilator lint_on UNUSEDPARAM

  function automatic batch_t header_of(logic [511:0] first_beat);
    return (8 * BATCH_SIZE)'(swap_bytes(first_beat) >> (512 - (8 * BATCH_SIZE)));
  endfunction

  // AXI-Stream's `tkeep`, from `last` and the low bits of `length`.
  function automatic logic [63:0] keep_of(logic last, logic [5:0] odd_bytes);
    return last && odd_bytes != 0 ? ~({64{1'b1}} << odd_bytes) : '1;
  endfunction
endpackage
