/* A summary of `kvm stat` as text, and as JSON. These only append to `out`, on any thread. */
#pragma once

#include "analysis/kvm/summary.h"
#include "base/buffer.h"

void view_kvm_text(const struct kvm_summary *summary, struct buffer *out);
/* `lost` counts records. With `one_line`, summaries can follow each other as JSON Lines. */
void view_kvm_json(const struct kvm_summary *summary, uint64_t lost, const struct notes *notes,
		   bool one_line, struct buffer *out);
