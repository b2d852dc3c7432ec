// naga includes this header, but the test shaders use nothing from it.
