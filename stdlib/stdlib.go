// Package stdlib holds the sources of std, the presets that every .dpf file can
// name. The block std.cluster.ha is cluster "ha" in cluster.dpf, and the comment
// above a block is its documentation.
package stdlib

import "embed"

// FS has one file for each kind of block: cluster.dpf, autoscaling.dpf,
// serverless.dpf, job.dpf and policy.dpf.
//
//go:embed *.dpf
var FS embed.FS
