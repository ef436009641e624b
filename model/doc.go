// Package model is the typed form of a pipeline: the structs that a .dpf file
// decodes into and that a Go program fills in. Both compile to the same bytes.
//
// The struct tags are the language's schema, and the field comments are its
// reference:
//
//	dpf:"name,option..."  the attribute or block, and how it behaves
//	api:"path"            the API field that it sets
//	batch:"path"          the field of a batch, where that differs from api
//	enum:"a b c"          the values that it takes
//	not:"a b"             the alternatives that it excludes
//	as:"codec"            a spelling in the API that its type does not imply
//
// A zero field is unset. A pointer marks a field whose zero is sent.
package model
