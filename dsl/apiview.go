package dsl

import (
	"time"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/dpflow/dpflow/dsl/internal/eval"
	"github.com/dpflow/dpflow/internal/apispec"
	"github.com/dpflow/dpflow/internal/units"
)

// apiView lets expressions read an API message as an api block spells it. An
// unset message is empty rather than null, so that any path can be followed.
type apiView struct {
	message protoreflect.Message
	self    *self
}

func (v *apiView) Describe() string { return "the API's " + string(v.message.Descriptor().Name()) }
func (v *apiView) Names() []string  { return inputFields(v.message.Descriptor()) }

func (v *apiView) Get(name string) (cty.Value, error) {
	field := v.message.Descriptor().Fields().ByName(protoreflect.Name(name))
	if field == nil {
		return cty.NilVal, eval.ErrMissing
	}
	switch value := v.message.Get(field); {
	case name == "num_instances" && v.self.waitsFor([]string{"cost"}):
		return cty.DynamicVal, nil
	case field.IsMap():
		entries := make(map[string]cty.Value, value.Map().Len())
		for key, item := range value.Map().Range {
			entries[key.String()] = v.item(field.MapValue(), item)
		}
		return cty.ObjectVal(entries), nil
	case field.IsList():
		items := make([]cty.Value, value.List().Len())
		for i := range items {
			items[i] = v.item(field, value.List().Get(i))
		}
		return cty.TupleVal(items), nil
	case field.HasPresence() && !v.message.Has(field) && !apispec.IsBlock(field):
		return cty.NullVal(cty.DynamicPseudoType), nil
	default:
		return v.item(field, value), nil
	}
}

func (v *apiView) item(field protoreflect.FieldDescriptor, value protoreflect.Value) cty.Value {
	if apispec.IsBlock(field) {
		return eval.Ref(&apiView{value.Message(), v.self})
	}
	if field.Kind() == protoreflect.StringKind {
		return v.self.text(value.String())
	}
	return apiScalar(field, value)
}

// apiScalar is the reverse of decodeScalar.
func apiScalar(field protoreflect.FieldDescriptor, value protoreflect.Value) cty.Value {
	switch field.Kind() {
	case protoreflect.BoolKind:
		return cty.BoolVal(value.Bool())
	case protoreflect.Int32Kind, protoreflect.Int64Kind:
		return cty.NumberIntVal(value.Int())
	case protoreflect.DoubleKind:
		return number(value.Float())
	case protoreflect.EnumKind:
		if named := field.Enum().Values().ByNumber(value.Enum()); named != nil {
			return cty.StringVal(string(named.Name()))
		}
	case protoreflect.MessageKind:
		if duration, ok := value.Message().Interface().(*durationpb.Duration); ok {
			return cty.StringVal(units.FormatDuration(duration.AsDuration()))
		}
		return cty.StringVal(value.Message().Interface().(*timestamppb.Timestamp).AsTime().Format(time.RFC3339Nano))
	}
	return cty.StringVal(value.String())
}
