#include <inttypes.h>

#include "sim/base/units.h"
#include "traces/page/charts.h"

static constexpr int MATRIX_PX = 512;
static constexpr int MAX_CELL_PX = 32;
static constexpr int MARGIN_PX = 150;
static constexpr int LABEL_PX = 15;

/* Each message adds 1, so that cells with only zero-byte messages are visible. */
static double get_cell_weight(const MessageVolume *volume)
{
    return (double)volume->bytes + volume->message_count;
}

static void draw_cells(const TraceSummary *summary, const int *slots, char **labels, int cell_px,
                       FILE *page)
{
    const int endpoint_count = summary->endpoints.group_count;
    double max_weight = 0;
    for (int sender = 0; sender < endpoint_count; sender++)
        for (int receiver = 0; receiver < endpoint_count; receiver++)
            max_weight = MAX(max_weight, get_cell_weight(&summary->matrix[sender][receiver]));

    for (int sender = 0; sender < endpoint_count; sender++)
        for (int receiver = 0; receiver < endpoint_count; receiver++) {
            const MessageVolume *volume = &summary->matrix[slots[sender]][slots[receiver]];
            if (volume->message_count)
                fprintf(page,
                        "<rect class=\"cell\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" "
                        "opacity=\"%.2f\"><title>%s → %s: %" PRIu64
                        " messages, %s</title></rect>\n",
                        receiver * cell_px, sender * cell_px, cell_px, cell_px,
                        0.15 + 0.85 * get_cell_weight(volume) / max_weight, labels[sender],
                        labels[receiver], volume->message_count,
                        units_format(volume->bytes, UNIT_BYTES).text);
        }
}

void chart_draw_matrix(const TraceSummary *summary, FILE *page)
{
    const ContainerAxis *axis = &summary->endpoints;
    const int cell_px = MIN(MATRIX_PX / MAX(1, axis->group_count), MAX_CELL_PX);
    const int side_px = cell_px * axis->group_count;
    g_autofree int *slots = axis_sort_slots(axis);
    g_auto(GStrv) labels = g_new0(char *, axis->group_count + 1);
    for (int i = 0; i < axis->group_count; i++) {
        g_autofree char *label = axis_format_label(axis, slots[i]);
        labels[i] = g_markup_escape_text(label, -1);
    }

    fprintf(page,
            "<svg id=\"matrix\" role=\"img\" aria-label=\"communication matrix\" width=\"%d\" "
            "height=\"%d\"><g transform=\"translate(%d 1)\">\n"
            "<rect class=\"frame\" width=\"%d\" height=\"%d\"/>\n",
            MARGIN_PX + side_px + 1, MARGIN_PX + side_px, MARGIN_PX, side_px, side_px);
    draw_cells(summary, slots, labels, cell_px, page);
    for (int i = 0; i < axis->group_count; i += (LABEL_PX + cell_px - 1) / cell_px) {
        const int center_px = i * cell_px + cell_px / 2;
        fprintf(page, "<text x=\"-6\" y=\"%d\">%s</text>", center_px, labels[i]);
        fprintf(page, "<text transform=\"translate(%d %d) rotate(-90)\">%s</text>\n", center_px,
                side_px + 6, labels[i]);
    }
    fputs("</g></svg>\n", page);
}
