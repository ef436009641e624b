package model

// Origin tells where the parts of a block were written. The loader sets it; a
// block made in Go leaves it nil, and its findings carry a field path instead.
type Origin interface {
	// Locate follows attribute and block names, map keys and decimal list
	// indexes as far as they were written.
	Locate(path ...string) Place
}

// Place is where a value was written, or the nearest place that could hold it.
type Place struct {
	// Range is the attribute, entry or element, or else a block's header.
	Range Range
	// Key and Value are the two sides of Range, where it has them.
	Key, Value Range
	// Written is true when the whole path was found.
	Written bool
	// Literal is true when Value is a constant that no other block shares
	// through a loop or a reference, so that a fix may replace it.
	Literal bool
	// Failed is true when the value could not be evaluated, and Damaged when
	// any part of its block could not. That has been reported already.
	Failed, Damaged bool
	// Via leads from Range to the block that was asked about.
	Via []Related
}
