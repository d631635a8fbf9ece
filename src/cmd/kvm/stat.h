/*
 * What `kvm stat` and its subcommands share: the choice of what to show, and of the events to
 * capture. The functions keep no state, and are for the main thread.
 */
#pragma once

#include "analysis/kvm/summary.h"
#include "cmd/kvm/kvm.h"

struct kvm_stat_view {
	struct kvm_query query;
	bool stdio, json;
};

#define KVM_STAT_VIEW_DEFAULTS             \
	{                                  \
		.query.vcpu = VCPU_UNKNOWN \
	}

/* For a field of that type. */
extern const struct option kvm_stat_view_options[];

/* Adds the notes too, which the JSON holds. */
void kvm_stat_show(const struct kvm_stat_view *view, const struct kvm_summary *summary,
		   const struct kvm_stat *stat, const struct pipeline *pipeline,
		   struct notes *notes, struct buffer *out);
/* For a summary without machines. */
RETURNS_ERROR struct error *kvm_stat_nothing_seen(const struct kvm_summary *summary);

/* Chooses the events and the fields, and adds the target's vhost workers to it. */
MUST_USE struct error *kvm_stat_prepare_capture(struct record_settings *settings,
						struct event_list *events, struct notes *notes);

/* kvm stat without a subcommand: `stat`, with the counters kept to guests or to their host. */
MUST_USE struct error *kvm_stat_count(struct invocation *invocation);
extern const struct option kvm_stat_count_options[];
