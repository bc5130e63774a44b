#include "query/tree_node.h"

#include "base/number.h"

struct ranking node_ranking(const struct node *node, const struct query *query)
{
	if (query_ranks_by_self(query, node->key.role))
		return (struct ranking){ &node->self, &node->self_before };
	return (struct ranking){ &node->total, &node->total_before };
}

static double share_of(const struct query *query, const struct summary *summary,
		       const struct amount *amount)
{
	return percent(
		(double)amount->weight,
		(double)(query->least_of_shown ? summary->matched.weight : summary->base_weight));
}

bool node_is_large_enough(const struct node *node, const struct query *query,
			  const struct result *result)
{
	double least = query->chains && node->key.role == ROW_FRAME ? query->least_chain_percent
								    : query->least_percent;
	struct ranking ranking = node_ranking(node, query);

	if (node->key.role == ROW_GROUP &&
	    MAX(ranking.now->samples, ranking.before->samples) < query->least_samples)
		return false;
	return share_of(query, &result->window, ranking.now) >= least ||
	       (result->compared && share_of(query, &result->baseline, ranking.before) >= least);
}
