#include "card.h"

#include <pass_registers.h>

namespace {

constexpr uint32_t BOX_SIZE = 0x100000;
constexpr unsigned RESET_CYCLES = 100, LONGEST_ACCESS = 64;

} // namespace

Card::Card() {
    Verilated::randReset(2);
    Verilated::randSeed(1);
    model = std::make_unique<Vtop>();
    model->s_axil_awvalid = model->s_axil_wvalid = model->s_axil_arvalid = 0;
    model->s_axil_bready = model->s_axil_rready = model->s_tvalid = model->millisecond = 0;
    model->rst = model->axil_rst = 1;
    for (unsigned i = 0; i < RESET_CYCLES; i++) {
        model->axil_clk = 0;
        settle(*model);
        model->axil_clk = 1;
        edge(*model);
    }
    model->rst = model->axil_rst = 0;
}

void Card::step() {
    for (unsigned i = 0; i < STREAMS; i++) {
        const bool may_offer =
            i == LINK || (!holds_ports && sources[i].is_due(sources[1 - i].sent));
        sources[i].drive(*model, dice, stalls[i], may_offer);
        set_bit(model->m_tready, i, !dice.percent(stalls[i]));
    }
    model->millisecond = due > 0 ? 1 : 0;
    due -= model->millisecond;
    model->axil_clk = 0;
    settle(*model);

    for (unsigned i = 0; i < STREAMS; i++) {
        if (sources[i].sample(*model)) {
            on_entry(Wire(i));
        }
        if (auto bytes = sinks[i].sample(*model, cycle)) {
            on_message({Wire(i), sinks[i].began, std::move(*bytes)});
        }
    }
    if (model->trace_valid != 0) {
        // Its first byte is highest.
        const auto *bytes = reinterpret_cast<const uint8_t *>(model->trace.data());
        on_message(
            {TRACE, cycle, {std::reverse_iterator(bytes + BEAT), std::reverse_iterator(bytes)}});
    }
    if ((model->s_tvalid | model->m_tvalid | model->trace_valid) != 0) {
        last_active = cycle;
    }
    // The registers' clock has half the rate.
    model->axil_clk = cycle++ % 2;
    if (model->axil_clk != 0 && on_slow_edge) {
        on_slow_edge();
    }
    edge(*model);
}

// Runs until the plugin's side of a handshake is high at an edge.
bool Card::handshake(const uint8_t &answer) {
    bool is_done = false;
    on_slow_edge = [&] { is_done = answer != 0; };
    for (unsigned waited = 0; !is_done && waited < LONGEST_ACCESS; waited++) {
        step();
    }
    on_slow_edge = nullptr;
    return is_done;
}

uint32_t Card::read(uint32_t address) {
    // The rest of BAR2 is the shell's, which loses no frame here.
    if (address - PASS_OPENNIC_BASE >= BOX_SIZE) {
        return 0;
    }
    model->s_axil_araddr = address - PASS_OPENNIC_BASE;
    model->s_axil_arvalid = 1;
    CHECK(handshake(model->s_axil_arready), "it takes no read of %#x", address);
    model->s_axil_arvalid = 0;
    model->s_axil_rready = 1;
    CHECK(handshake(model->s_axil_rvalid) && model->s_axil_rresp == 0, "reading %#x", address);
    model->s_axil_rready = 0;
    return model->s_axil_rdata;
}

void Card::write(uint32_t address, uint32_t value) {
    if (address - PASS_OPENNIC_BASE >= BOX_SIZE) {
        return;
    }
    model->s_axil_awaddr = address - PASS_OPENNIC_BASE;
    model->s_axil_wdata = value;
    model->s_axil_awvalid = model->s_axil_wvalid = 1;
    CHECK(handshake(model->s_axil_awready), "it takes no write to %#x", address);
    model->s_axil_awvalid = model->s_axil_wvalid = 0;
    model->s_axil_bready = 1;
    CHECK(handshake(model->s_axil_bvalid) && model->s_axil_bresp == 0, "writing %#x", address);
    model->s_axil_bready = 0;
}

bool Card::is_busy() {
    return read(PASS_OPENNIC_BASE + PASS_REG_CARD_BUSY) != 0;
}
